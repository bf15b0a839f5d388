"""Reads a run's events and profile as plain dicts and lists, which pandas.DataFrame takes as they are.

    with Run("trace.tfold") as run:
        profile = pandas.DataFrame(run.profile())
        sent = sum(event["bytes"] for event in run.events(rank=0) if event["event"] == "send")

A value that the run's files do not have is None.
"""
from __future__ import annotations

import codecs
import os
from collections.abc import Generator
from typing import Any

from . import _tables
from ._tables import Error

__all__ = ["Error", "Run"]

_ROWS_AT_ONCE = 512  # Their dicts stay in the processor's cache.
_TABLE_ROWS_AT_ONCE = 4096
_LEAST_BYTES_OF_EVENT = 64  # In a table, which has a pointer for each of its columns.


def _flattened(batches: Generator[list[dict[str, Any]], None, None]) -> Generator[dict[str, Any], None, None]:
    for batch in batches:
        yield from batch


class Run:
    """An experiment directory, a .tfold, an .otf2 or a .cubex. Threads may share it.

    `errors` says what becomes of bytes in names that are not UTF-8, as for bytes.decode().
    """

    def __init__(self, path: str | bytes | os.PathLike[Any], *, errors: str = "surrogateescape") -> None:
        codecs.lookup_error(errors)
        self._name = os.fsdecode(path)
        self._errors = errors
        self._handle: _tables.Handle | None = _tables.open_run(os.fsencode(path))

    def close(self) -> None:
        """Iterators that exist go on, and the files are closed after the last of them."""
        self._handle = None

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{'closed ' if self._handle is None else ''}tracefold.reader.Run {self._name!r}>"

    def facts(self) -> dict[str, Any]:
        return self._list("facts")[0]

    def command(self) -> list[str]:
        return self._texts("command")

    def warnings(self) -> list[str]:
        return self._texts("warnings")

    def ranks(self) -> list[dict[str, Any]]:
        return self._list("ranks")

    def threads(self, rank: int | None = None) -> list[dict[str, Any]]:
        return self._list("threads", rank)

    def regions(self) -> list[dict[str, Any]]:
        return self._list("regions")

    def members(self) -> list[dict[str, Any]]:
        """A row for each member of each communicator."""
        return self._list("members")

    def events(self, rank: int | None = None, thread: int | None = None) -> Generator[dict[str, Any], None, None]:
        """Thread by thread and in bounded memory, with the fields of `tracefold dump`."""
        return self._rows("events", rank, thread)

    def event_table(self, rank: int | None = None, thread: int | None = None) -> dict[str, list[Any]]:
        """The same events as a list for each field, with None where an event lacks it."""
        rows = self._select("events", rank, thread)
        self._require_memory(sum(each["events"] for each in self._rows("threads", rank, thread)))
        table: dict[str, list[Any]] = {}
        count = 0
        for batch in _tables.batches(rows, _TABLE_ROWS_AT_ONCE, True, self._errors):
            added = len(batch["rank"])
            for name in batch:
                if name not in table:
                    table[name] = [None] * count
            for name, column in table.items():
                column += batch[name] if name in batch else [None] * added
            count += added
        return table

    def profile(self) -> list[dict[str, Any]]:
        """A row for each region, with the figures of `tracefold report`."""
        return self._list("profile")

    def profile_by_rank(self, rank: int | None = None) -> list[dict[str, Any]]:
        return self._list("profile_by_rank", rank)

    def call_paths(self) -> list[dict[str, Any]]:
        """A row for each call path, before those of its callees."""
        return self._list("call_paths")

    def call_paths_by_rank(self, rank: int | None = None) -> list[dict[str, Any]]:
        return self._list("call_paths_by_rank", rank)

    def notes(self) -> list[str]:
        """Sentences on what is estimated or missing in the profile."""
        return self._texts("notes")

    def _select(self, table: str, rank: int | None, thread: int | None) -> _tables.Handle:
        handle = self._handle
        if handle is None:
            raise Error(f"{self._name}: the run is closed")
        return _tables.select(handle, table, rank, thread)

    def _rows(self, table: str, rank: int | None, thread: int | None) -> Generator[dict[str, Any], None, None]:
        return _flattened(_tables.batches(self._select(table, rank, thread), _ROWS_AT_ONCE, False, self._errors))

    def _list(self, table: str, rank: int | None = None) -> list[dict[str, Any]]:
        return list(self._rows(table, rank, None))

    def _texts(self, table: str) -> list[str]:
        return [row["text"] for row in self._list(table)]

    def _require_memory(self, events: int) -> None:
        """A small folded trace can stand for more events than any machine holds."""
        if events * _LEAST_BYTES_OF_EVENT > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"):
            raise Error(f"{self._name}: a table of {events:,} events does not fit in this machine's memory; "
                        "choose a rank, or go through events()")
