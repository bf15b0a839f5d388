"""Columns: what each member finds on its visits to a step, in any of the five layouts."""

from collections import deque, namedtuple
from itertools import compress, count

from .notation import MASK, entry, to_signed, wrap
from .patterns import numbers, read_pattern
from .series import SeriesReader

BRANCH, PEERS, VALUES = range(3)
LAYOUTS = ("single", "list", "trend", "matrix", "gaps")


class Column(namedtuple("Column", "use table scale pattern lag", defaults=[0])):
    def visits(self):
        """Yields the edge, peer code or value of each visit."""
        if self.use == BRANCH:
            return (entry(self.table, number) for number in numbers(self.pattern))
        if self.use == PEERS:
            return (entry(self.table, index) for index in self._running_sums(0))
        return self._running_sums(self.table[0])

    def _running_sums(self, value):
        latest = deque([0] * self.lag, self.lag)
        for number in numbers(self.pattern):
            yield value
            number += latest[0] if self.lag else 0
            latest.append(number)
            value = wrap(value + number * self.scale)


class Cycle(namedtuple("Cycle", "lead repeated drift")):
    """A member's share of a matrix, or of a list with gaps."""

    def visits(self):
        yield from self.lead
        if not self.repeated:
            raise ValueError("a member visits a step for which it has no values")
        for turn in count():
            for value in self.repeated:
                yield wrap(value + turn * self.drift)


class _Trend:
    """Stands in for the packet while a column is read as differences from the column before."""

    def __init__(self, packet, before):
        self.encodings = packet.encodings
        self.stored = []
        self._packet = packet
        self._before = before

    def number(self, slot, hint=0):
        k = len(self.stored)
        base = self._before[k] if k < len(self._before) else 0
        self.stored.append(base + self._packet.signed(slot, 1024 + k) & MASK)
        return self.stored[-1]

    def signed(self, slot, hint=0):
        return to_signed(self.number(slot, hint))


class ColumnReader:
    """Reads the columns that share a history and their patterns."""

    def __init__(self, packet, member_count):
        self._packet = packet
        self._member_count = member_count
        self._series = SeriesReader(packet)
        self._spelt_out = []

    def read(self, use, hint):
        """Returns a column for each member."""
        layout = entry(LAYOUTS, self._packet.number("Layout", hint))
        self._packet.encodings.add(("layout", layout))
        return getattr(self, f"_{layout}")(use, hint)

    def _single(self, use, hint):
        return [self._column(self._packet, self._spelt_out, use, hint)] * self._member_count

    def _list(self, use, hint):
        choices = self._by_member(0)
        columns = [self._column(self._packet, self._spelt_out, use, hint) for _ in range(max(choices) + 1)]
        return [entry(columns, choice) for choice in choices]

    def _trend(self, use, hint):
        choices = self._by_member(0)
        columns, before = [], []
        for _ in range(max(choices) + 1):
            trend = _Trend(self._packet, before)
            columns.append(self._column(trend, [], use, hint))
            before = trend.stored
        return [entry(columns, choice) for choice in choices]

    def _matrix(self, use, hint):
        lead, period = self._packet.number("Count", 1), self._packet.number("Count", 2) + 1
        visits = [self._by_member(hint) for _ in range(lead + period)]
        return [Cycle(own[:lead], own[lead:], drift) for own, drift in zip(zip(*visits), self._by_member(1))]

    def _gaps(self, use, hint):
        values = self._series.read(self._packet.number("Count", 2) + 1, hint)
        presence = [self._by_member(0) for _ in values]
        return [Cycle([], list(compress(values, own)), 0) for own in zip(*presence)]

    def _by_member(self, hint):
        return self._series.read_and_remember(self._member_count, hint)

    def _column(self, source, spelt_out, use, hint):
        length = 1 if use == VALUES else source.number("Table", hint) + 1
        table = SeriesReader(source, self._series.history).read(length, hint)
        reference = source.number("Pattern", hint)
        if not reference:
            return Column(use, table, 1, [])
        if reference == 1:
            pattern = read_pattern(source, use)
            spelt_out.append(pattern)
        else:
            pattern = entry(spelt_out, len(spelt_out) - (reference - 1))
        scale = 1 if use == BRANCH else source.signed("Scale", hint)
        lag = source.number("Count", 3) if use == VALUES else 0
        source.encodings.add(("column", "lagged" if lag else "plain"))
        return Column(use, table, scale, pattern, lag)
