"""The labels section: the files, names and texts that each process numbered on its own."""

import math
import struct
from collections import namedtuple
from itertools import accumulate

from .notation import MASK, NameTable, entry

Label = namedtuple("Label", "kind name detail numbers")
FIELDS = {"parameter": ("name",), "reading": ("name",), "io_duplicate": ("handle", "original")}


class Labels:
    def __init__(self, packet, process_count):
        self._ids_by_rank = [[] for _ in range(process_count)]
        if packet is None:
            return
        names = NameTable(packet)
        self._labels = [Label(packet.number("Kind"), names.read(0), names.read(1),
                              list(accumulate(packet.signed("Value") for _ in range(packet.number("Count", 1)))))
                        for _ in range(packet.number("Count"))]
        before = []
        for ids in self._ids_by_rank:
            for place in range(packet.number("Count", 2)):
                expected = before[place] if place < len(before) else ids[-1] + 1 if ids else 0
                ids.append(expected + packet.signed("Difference"))
            before = ids

    def name(self, rank, number):
        return entry(self._labels, entry(self._ids_by_rank[rank], number)).name

    def put_names_into(self, line):
        """Replaces the numbers in a line of `tracefold dump`."""
        rank, kind = line["rank"], line["event"]
        for field in FIELDS.get(kind, ("handle",) if kind.startswith("io_") else ()):
            line[field] = self.name(rank, line[field])
        if line.get("type") == "text":
            line["value"] = self.name(rank, line["value"])
        elif line.get("type") == "unsigned":
            line["value"] &= MASK
        elif line.get("type") == "real":
            real, = struct.unpack("d", struct.pack("q", line["value"]))
            line["value"] = real if math.isfinite(real) else str(real)
