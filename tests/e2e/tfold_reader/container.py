"""Splits a file into checked sections."""

from collections import defaultdict

import xxhash

from .notation import Cursor

MAGIC = b"TFOLD\r\n\x1a"
VERSION = 1
END, DEFINITIONS, GRAPH, RUN, STATISTICS, TIMESTAMPS, RHYTHMS, LABELS = range(8)


class Container:
    def __init__(self, data):
        cursor = Cursor(data)
        if cursor.take(len(MAGIC)) != MAGIC:
            raise ValueError("not a tfold file")
        version = cursor.unsigned()
        if version != VERSION:
            raise ValueError(f"unknown version {version}")
        self._contents = defaultdict(list)
        kind = None
        while kind != END:
            before = kind
            kind, content = _read_section(cursor)
            if (before == GRAPH) != (kind == STATISTICS):
                raise ValueError("a graph and its statistics are apart")
            self._contents[kind].append(content)
        cursor.expect_end()

    def all(self, kind):
        return [Cursor(content) for content in self._contents[kind]]

    def only(self, kind):
        if len(self._contents[kind]) != 1:
            raise ValueError(f"section {kind} occurs {len(self._contents[kind])} times")
        return self.all(kind)[0]


def _read_section(cursor):
    start = cursor.position
    kind, content = cursor.unsigned(), cursor.blob()
    checksum = xxhash.xxh64_intdigest(cursor.data[start:cursor.position]) % 2**32
    if checksum != int.from_bytes(cursor.take(4), "little"):
        raise ValueError(f"the section at byte {start} has a wrong checksum")
    return kind, content
