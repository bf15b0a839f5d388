"""The definitions section: what the ids in a trace stand for."""

from collections import namedtuple
from itertools import islice

from .columns import VALUES, ColumnReader
from .notation import MASK, NameTable, entry, wrap
from .series import SeriesReader, read_names

FILE = 2

Region = namedtuple("Region", "paradigm role name canonical_name file line")
Site = namedtuple("Site", "module offset file line")
Communicator = namedtuple("Communicator", "parent sequence kind tag grid members other_members")
Location = namedtuple("Location", "rank thread has_counters")


class Definitions:
    def __init__(self, packet):
        self._packet = packet
        self._names = NameTable(packet)
        self.regions = [self._read_region() for _ in range(packet.number("Count"))]
        self.sites = [Site("", 0, "", 0)]
        for _ in range(packet.number("Count")):
            self.sites.append(self._read_site(self.sites[-1]))
        self.counter_names = packet.texts()
        self.process_count = packet.number("Count")
        self.locations = self._read_locations()
        self.communicators = list(self._read_communicators())
        files = [index for index, communicator in enumerate(self.communicators) if communicator.kind == FILE]
        self.paths = dict(zip(files, read_names(packet, len(files))))
        self._ids_by_rank = self._read_numbering()
        packet.expect_end()

    def communicator_id(self, rank, own_number):
        return own_number if own_number < 0 else entry(self._ids_by_rank[rank], own_number)

    def rank_and_size(self, rank, communicator_id):
        """The r and n that peer codes are relative to."""
        if communicator_id >= 0:
            communicator = entry(self.communicators, communicator_id)
            members, others = communicator.members, communicator.other_members
            if rank in members:
                return members.index(rank), len(others or members)
            if rank in others:
                return others.index(rank), len(members)
        return 0, 1

    def _read_region(self):
        packet = self._packet
        paradigm = packet.number("Kind")
        role, name = packet.number("Kind", 5 + paradigm), self._names.read(0)
        canonical_name = self._names.read(1) if packet.number("Flag", paradigm) else name
        return Region(paradigm, role, name, canonical_name, self._names.read(2 + 8 * paradigm),
                      packet.number("Line", paradigm))

    def _read_site(self, before):
        return Site(self._names.read(3), before.offset + self._packet.signed("Offset") & MASK,
                    self._names.read(4), wrap(before.line + self._packet.signed("Line", 5)))

    def _read_locations(self):
        series = SeriesReader(self._packet)
        threads = [(rank, thread) for rank, count in enumerate(series.read(self.process_count))
                   for thread in range(count)]
        return [Location(*thread, flag & 1 == 1) for thread, flag in zip(threads, series.read(len(threads)))]

    def _read_communicators(self):
        count = self._packet.number("Count")
        read = SeriesReader(self._packet).read_and_remember
        parents, sequences, tags, axis_counts, run_counts, other_run_counts = (read(count, hint) for hint in range(6))
        axes = iter(read(sum(axis_counts), 6))
        runs = zip(*[read(sum(run_counts) + sum(other_run_counts), hint) for hint in (7, 8, 9)])

        def ranks(run_count):
            return [first + i * stride for first, size, stride in islice(runs, run_count) for i in range(size)]

        for i in range(count):
            grid = [divmod(axis, 2) for axis in islice(axes, axis_counts[i])]
            yield Communicator(parents[i] - 1, sequences[i], tags[i] % 4, tags[i] // 4, grid,
                               ranks(run_counts[i]), ranks(other_run_counts[i]))

    def _read_numbering(self):
        counts = SeriesReader(self._packet).read(self.process_count)
        columns = ColumnReader(self._packet, self.process_count).read(VALUES, 10)
        return [list(islice(column.visits(), count)) for column, count in zip(columns, counts)]
