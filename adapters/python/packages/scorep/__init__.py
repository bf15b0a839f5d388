"""Stands in for Score-P's Python bindings, so that a script that uses them is recorded by Tracefold."""
from . import instrumenter, user

__all__ = ["instrumenter", "user"]
