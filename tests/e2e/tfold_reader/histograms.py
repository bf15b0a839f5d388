"""Histograms of the time that an edge takes."""

from collections import namedtuple

Histogram = namedtuple("Histogram", "members count sum min max min_holder max_holder bins")
Bin = namedtuple("Bin", "count mean")


class HistogramReader:
    def __init__(self, packet, member_count):
        self._packet = packet
        self._member_count = member_count
        self._last_holder = 0

    def read(self, members, count, hint):
        packet = self._packet
        low = packet.number("Minimum", hint)
        spread = packet.number("Range", low.bit_length() // 2) if count > 1 else 0
        high = low + spread
        min_holder = self._read_holder(0 if high else 2)
        max_holder = self._read_holder(1) if spread else min_holder
        total = (count - 1) * low + high
        sizes = _bin_sizes(count)
        if spread and count > 2:
            gap = packet.number("Mean", spread.bit_length() // 2)
            total += gap * (count - 2) + packet.even(count - 2)
            means = self._read_means(sizes, low, high, gap, total)
        else:
            means = [low] * (len(sizes) - 1) + [high]
        return Histogram(members, count, total, low, high, min_holder, max_holder, list(map(Bin, sizes, means)))

    def _read_holder(self, hint):
        if self._member_count > 1 and self._packet.number("Holder", hint):
            other = self._packet.even(self._member_count - 1)
            self._last_holder = other + (other >= self._last_holder)
        return self._last_holder

    def _read_means(self, sizes, low, high, gap, total):
        has_ends = sum(sizes) <= 8
        means, left_out = [low] * len(sizes), len(sizes) - 1 - has_ends
        mean = low
        for index in range(has_ends, left_out):
            digits = 2 if index else 5
            gap = _gap_of(_level_of(gap, digits) + self._packet.signed("Bin", index), digits)
            mean = means[index] = mean + gap
        means[-1] = high
        means[left_out] = 0
        rest = total - sum(size * other for size, other in zip(sizes, means))
        means[left_out] = min(max(rest // sizes[left_out], mean), high)
        return means


def _bin_sizes(count):
    sizes = []
    for bins_left in range(min(8, count), 0, -1):
        sizes.append(count // bins_left)
        count -= sizes[-1]
    return sizes


def _level_of(gap, digits):
    shift = max(gap.bit_length() - digits - 1, 0)
    return (shift << digits) + (gap >> shift)


def _gap_of(level, digits):
    shift = max((level >> digits) - 1, 0)
    return level - (shift << digits) << shift
