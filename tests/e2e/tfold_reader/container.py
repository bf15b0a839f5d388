"""Splits a file into checked, decompressed sections."""

from collections import defaultdict

import xxhash
import zstandard

from .notation import Cursor

MAGIC = b"TFOLD\r\n\x1a"
VERSION = 1
END, DEFINITIONS, GRAPH, SHAPES, VALUES, RUN, HISTOGRAMS, TIMESTAMPS = range(8)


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
            kind, location, content = _read_section(cursor)
            self._contents[kind, location].append(content)
        cursor.expect_end()

    def section(self, kind):
        contents = self._contents[kind, 0]
        if len(contents) != 1:
            raise ValueError(f"section {kind} occurs {len(contents)} times")
        return Cursor(contents[0])

    def timestamps(self, location):
        contents = self._contents[TIMESTAMPS, location]
        if not contents:
            raise ValueError(f"location {location} has no timestamps")
        return Cursor(b"".join(contents))


def _read_section(cursor):
    start = cursor.position
    kind, location, plain_size = cursor.unsigned(), cursor.unsigned(), cursor.unsigned()
    payload = cursor.blob()
    checksum = xxhash.xxh64_intdigest(cursor.data[start:cursor.position])
    if checksum != int.from_bytes(cursor.take(8), "little"):
        raise ValueError(f"the section at byte {start} has a wrong checksum")
    return kind, location, _decompress(payload, plain_size) if plain_size else payload


def _decompress(payload, plain_size):
    try:
        content = zstandard.ZstdDecompressor().decompressobj().decompress(payload)
    except zstandard.ZstdError as error:
        raise ValueError(f"a section does not decompress: {error}") from error
    if len(content) != plain_size:
        raise ValueError(f"a section has {len(content)} bytes, not {plain_size}")
    return content
