"""A second reader of .tfold files, written from docs/tfold-*.md alone.

It shares nothing with the C++ reader, so where the two disagree, either the specification or the tool is wrong.
"""

from .trace import Trace

__all__ = ["Trace", "read"]


def read(path):
    """Returns the file's Trace. Raises ValueError if the file is damaged."""
    with open(path, "rb") as file:
        return Trace(file.read())
