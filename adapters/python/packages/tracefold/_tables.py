"""The way to libtracefold_reader, through ctypes and _pickler.so."""
from __future__ import annotations

import ctypes
import functools
import operator
import os
import pickle
from collections.abc import Generator
from ctypes import POINTER, byref, c_bool, c_char_p, c_int64, c_size_t, c_void_p
from typing import Any, NoReturn

_READER_FAILED, _OUT_OF_MEMORY = -1, -2


class Error(Exception):
    """Says what went wrong and, if a file is the cause, in which."""

    __module__ = "tracefold.reader"


@functools.cache
def _library() -> ctypes.CDLL:
    """The reader's own functions are found through it too."""
    try:
        library = ctypes.CDLL(os.path.join(os.path.dirname(os.path.realpath(__file__)), "_pickler.so"))
    except OSError as error:
        raise Error(f"cannot load Tracefold's reader library: {error}") from None
    signatures: dict[str, tuple[Any, ...]] = {
        "reader_open": (c_void_p, c_char_p, c_size_t),
        "reader_select": (c_void_p, c_void_p, c_char_p, POINTER(c_int64), POINTER(c_int64)),
        "reader_free": (None, c_void_p),
        "reader_failure": (c_char_p,),
        "pickle_rows": (c_int64, c_void_p, c_size_t, c_bool, POINTER(c_void_p)),
        "pickle_free": (None, c_void_p),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, "tracefold_" + name)
        function.restype, function.argtypes = result, arguments
    return library


def _fail() -> NoReturn:
    raise Error(_library().tracefold_reader_failure().decode("utf-8", "backslashreplace"))


class Handle:
    """Freed with its last reference, and so never during a call that uses it, on any thread."""

    def __init__(self, address: int | None) -> None:
        self._as_parameter_ = c_void_p(address)
        self._free = _library().tracefold_reader_free
        if address is None:
            _fail()

    def __del__(self) -> None:
        self._free(self._as_parameter_)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an open run cannot be pickled; pass its path")


def open_run(path: bytes) -> Handle:
    return Handle(_library().tracefold_reader_open(path, len(path)))


def _choice(number: int | None) -> c_int64 | None:
    if number is None:
        return None
    if not -2 ** 63 <= operator.index(number) < 2 ** 63:  # ctypes would wrap it round.
        raise Error(f"there is no rank or thread {number}")
    return c_int64(operator.index(number))


def select(run: Handle, table: str, rank: int | None, thread: int | None) -> Handle:
    return Handle(_library().tracefold_reader_select(run, table.encode(), _choice(rank), _choice(thread)))


def batches(rows: Handle, size: int, as_columns: bool, errors: str) -> Generator[Any, None, None]:
    """Lists of dicts, or dicts of lists, of about `size` rows each."""
    while True:
        address = c_void_p()
        try:
            length = _library().tracefold_pickle_rows(rows, size, as_columns, byref(address))
            if length == _READER_FAILED:
                _fail()
            if length == _OUT_OF_MEMORY:
                raise MemoryError
            batch = pickle.loads(ctypes.string_at(address, length), encoding="utf-8", errors=errors)
        finally:
            _library().tracefold_pickle_free(address)
        if not batch:
            return
        yield batch
