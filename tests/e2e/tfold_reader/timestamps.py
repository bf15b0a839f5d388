"""Decodes one location's arithmetic-coded times and counters."""

from collections import defaultdict

from .event_kinds import ENTER, LEAVE
from .notation import MASK, wrap

EVEN = 32768
RATES = [2] * 2 + [3] * 6 + [4] * 16 + [5] * 40 + [6]  # By the number of bits read before.


class TimestampDecoder:
    def __init__(self, cursor, begin, time_step, counter_count):
        self._bits = _BitDecoder(cursor)
        self._time = begin
        self._time_step = time_step
        self._counters = [0] * counter_count
        self._contexts = defaultdict(lambda: [_DeltaCoder() for _ in range(1 + counter_count)])
        self._pauses = _DeltaCoder()
        self._paths = [0]
        self._previous = 0

    def read(self, event):
        """Returns the next event's time on its process's clock, the pause before it, and its counters if it has any."""
        time_coder, *counter_coders = self._contexts[self._next_context(event)]
        delta = time_coder.read(self._bits)
        pause = self._pauses.read(self._bits) // 2 * self._time_step if delta else 0
        self._time = (self._time + delta * self._time_step) & MASK
        if event.kind not in (ENTER, LEAVE):
            return self._time, pause, []
        self._counters = [wrap(value + coder.read(self._bits))
                          for value, coder in zip(self._counters, counter_coders)]
        return self._time, pause, self._counters

    def _next_context(self, event):
        identity = _mix(self._paths[-1], event.kind + 1)
        if event.kind == ENTER:
            identity = _mix(identity, event.site << 32 | event.region)
            self._paths.append(identity)
        elif event.kind == LEAVE:
            self._paths.pop()
        context = (_mix(self._previous * 3, identity) >> 32) % 65536
        self._previous = identity
        return context


def _mix(a, b):
    x = (a ^ b) * 0x9E3779B97F4A7C15 & MASK
    return x ^ x >> 29


class _BitDecoder:
    def __init__(self, cursor):
        self._cursor = cursor
        self._low, self._high = 0, MASK
        self._window = int.from_bytes(cursor.take(8), "big")

    def read(self, chance):
        width = self._high - self._low
        middle = self._low + (width >> 16) * chance + ((width & 0xFFFF) * chance >> 16)
        if self._window <= middle:
            bit, self._high = 1, middle
        else:
            bit, self._low = 0, middle + 1
        while self._low >> 56 == self._high >> 56:
            self._low = self._low << 8 & MASK
            self._high = self._high << 8 & MASK | 0xFF
            self._window = self._window << 8 & MASK | self._cursor.take(1)[0]
        return bit


class _Model:
    def __init__(self):
        self._chance = EVEN
        self._bits_read = 0

    def read(self, bits):
        bit = bits.read(self._chance)
        rate = RATES[min(self._bits_read, len(RATES) - 1)]
        if bit:
            self._chance += (65535 - self._chance) >> rate
        else:
            self._chance -= self._chance >> rate
        self._bits_read += 1
        return bit


class _DeltaCoder:
    def __init__(self):
        self._zero, self._same = _Model(), _Model()
        self._length, self._leading = defaultdict(_Model), defaultdict(_Model)
        self._bit_count = 0

    def read(self, bits):
        if self._zero.read(bits):
            return 0
        if not self._same.read(bits):
            node = 1
            for _ in range(6):
                node = 2 * node + self._length[node].read(bits)
            self._bit_count = node - 64
        value = 1
        for _ in range(self._bit_count):
            bit = self._leading[self._bit_count, value].read(bits) if value < 32 else bits.read(EVEN)
            value = 2 * value + bit
        return value
