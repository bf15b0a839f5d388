"""Decodes the modelled numbers of a packet."""

from collections import defaultdict

from .notation import MASK, divide

GOLDEN = 0x9E3779B97F4A7C15
CONTEXTS = 7
WEIGHT_LIMIT = 2**20


def _mix(a, b):
    x = (a ^ b) * GOLDEN & MASK
    return x ^ x >> 29


def _log(count):
    x = 4 * count + 1
    top = x.bit_length() - 1
    return 256 * top + (x << 8 >> top) - 256


LOGS = [_log(count) for count in range(256)]


class _BitDecoder:
    def __init__(self, data):
        self._bytes = iter(data[8:])
        self._low, self._high = 0, MASK
        self._window = int.from_bytes(data[:8].ljust(8, b"\0"), "big")

    def read(self, chance):
        middle = self._low + (self._high - self._low >> 16) * chance
        if self._window <= middle:
            bit, self._high = 1, middle
        else:
            bit, self._low = 0, middle + 1
        while self._low >> 56 == self._high >> 56:
            self._low = self._low << 8 & MASK
            self._high = self._high << 8 & MASK | 0xFF
            self._window = self._window << 8 & MASK | next(self._bytes, 0)
        return bit


class ModelledNumbers:
    def __init__(self, data, count):
        self._bits = _BitDecoder(data)
        size = 1 << (min(64 * count, 2**20) - 1).bit_length()
        self._cell_mask = size - 1
        self._cells = defaultdict(lambda: [0, 0, 0])  # The zeros, the ones and the check.
        self._weights = [[[20000] * 4 for _ in range(CONTEXTS)] for _ in range(4)]
        self._latest = [0] * 8
        self._own = defaultdict(int)
        self._contexts = []
        self._path = 0

    def even(self, limit):
        first = 0
        while limit > 1:
            lower = limit // 2
            first, limit = (first + lower, limit - lower) if self._bits.read(32768) else (first, lower)
        return first

    def number(self, slot, hint):
        meaning = _mix(slot, 256)
        hinted = _mix(meaning, hint)
        after = [meaning]
        for earlier in self._latest:
            after.append(_mix(after[-1], earlier))
        contexts = 0, meaning, hinted, _mix(meaning, self._own[slot]), _mix(hinted, self._latest[0]), after[3], after[8]
        self._contexts = [_mix(context, i) for i, context in enumerate(contexts, 1)]
        self._path = 0
        number = self._own[slot] = self._read_number()
        self._latest = [number, *self._latest[:-1]]
        return number

    def _read_number(self):
        if not self._bit(0):
            return 0
        length = 0
        while length < 60 and self._bit(1):
            length += 4
        length += 2 * self._bit(1)
        length += self._bit(1)
        number = 1
        for _ in range(length):
            number = 2 * number + self._bit(2 if number < 4 else 3)
        return number

    def _bit(self, stage):
        votes = []
        total = 0
        for context, weights in zip(self._contexts, self._weights[stage]):
            key = _mix(context, self._path)
            cell = self._cells[key >> 32 & self._cell_mask]
            if cell[2] != key & 0xFFFF:
                cell[:] = 0, 0, key & 0xFFFF
            zeros, ones, _ = cell
            trust = 0 if zeros and ones else min(zeros + ones, 3) or 1
            odds = LOGS[ones] - LOGS[zeros]
            total += weights[trust] * odds
            votes.append((cell, weights, trust, odds))
        total = divide(total, 65536)
        octaves, rest = divmod(min(abs(total), 3840), 256)
        rare = 2**24 // (256 + (256 + rest << octaves))
        chance = 65536 - rare if total > 0 else rare
        bit = self._bits.read(chance)

        error = 65536 * bit - chance
        for cell, weights, trust, odds in votes:
            if odds:
                weight = weights[trust] + divide(odds * error, 16384)
                weights[trust] = weight if abs(weight) < WEIGHT_LIMIT else WEIGHT_LIMIT * (1 if weight > 0 else -1)
            if cell[bit] == 255:
                cell[bit], cell[1 - bit] = 128, cell[1 - bit] // 2
            else:
                cell[bit] += 1
        self._path = _mix(self._path, bit + 1)
        return bit
