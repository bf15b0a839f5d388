"""Stands in for Score-P's Python bindings, so that a script that uses them is recorded by Tracefold."""
from . import instrumenter, user

__all__ = ["__version__", "instrumenter", "user"]
# Of the bindings whose interface this has.
__version__ = "4.5"
