"""Decodes one block of times, pauses and counters, as docs/tfold-timestamps.md specifies it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

MASK = 2**64 - 1
OCTAVE = 2**32
CERTAIN = 32768
ESCAPE = 31
OPERATION = 2  # The role of every kind after enter (0) and leave (1).


class Stamp(NamedTuple):
    time: int
    pause: int
    pause_is_last: bool
    counters: list[int]  # Empty for an operation.


def _top(value: int) -> int:
    return (value | 1).bit_length() - 1


def _clamp(value: int, low: int, high: int) -> int:
    return max(low, min(value, high))


def _level(number: int) -> int:
    value = min(number + 1, 2**49 - 1)
    return (_top(value) - 1) * OCTAVE + (value << 32 >> _top(value))


def _unzigzag(number: int) -> int:
    return (number >> 1) ^ -(number & 1)


class _Span(NamedTuple):
    first: int
    size: int


def _alphabet(first: int, sizes: list[int]) -> list[_Span]:
    return list(map(_Span, accumulate((1 << size for size in sizes), initial=first), sizes))


SMALL = _alphabet(0, [0] * 16 + list(range(4, 19)))
RELATIVE = _alphabet(-133, [6, 5, 4, 3, 2, 1, 1] + [0] * 11 + [1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7])


@dataclass
class _Flag:
    chance: int = CERTAIN // 2
    count: int = 3


@dataclass
class _Table:
    starts: list[int]
    count: int


def _first_table(alphabet: list[_Span], peak: int, width: int) -> _Table:
    weights = []
    for first, size in alphabet:
        off = 8 * first + 4 * ((1 << size) - 1) - peak
        weights.append((1 << size << 24) // (width**2 + off**2) // (4 if first < -5 else 1))
    weights.append(sum(weights) // 512)
    return _Table([i + 32736 * below // sum(weights) for i, below in enumerate(accumulate(weights, initial=0))], 32)


class _Input:
    """The range decoder at the front of a block, and the plain bits at its back."""

    def __init__(self, block: bytes) -> None:
        self._block = block
        self._bytes_read = 0
        self._bits_read = 0
        self._range = MASK
        self._offset = self._word() << 32 | self._word()

    def bits(self, count: int) -> int:
        end, shift = len(self._block) - self._bits_read // 8, self._bits_read % 8
        self._bits_read += count
        if self._bits_read > 8 * len(self._block):
            raise ValueError("a block of timestamps is cut short")
        return int.from_bytes(self._block[max(end - 9, 0):end], "big") >> shift & (1 << count) - 1

    def plain(self) -> int:
        top = self.bits(6)
        return (1 << top) + self.bits(top) if top else self.bits(1)

    def flag(self, flag: _Flag) -> bool:
        value = self._share([0, flag.chance, CERTAIN]) == 0
        rate = self._rate(flag)
        flag.chance += (CERTAIN - flag.chance) >> rate if value else -(flag.chance >> rate)
        return value

    def symbol(self, table: _Table) -> int:
        symbol = self._share(table.starts)
        rate = self._rate(table)
        table.starts = [start + (i + (32736 if i > symbol else 0) - start >> rate)
                        for i, start in enumerate(table.starts)]
        return symbol

    @staticmethod
    def _rate(model: _Flag | _Table) -> int:
        rate = _top(model.count)
        model.count = min(model.count + 1, 128)
        return rate

    def _share(self, starts: list[int]) -> int:
        unit = self._range >> 15
        if self._offset >= unit * CERTAIN:
            raise ValueError("a block of timestamps is damaged")
        index = bisect_right(starts, self._offset // unit) - 1
        self._offset -= unit * starts[index]
        self._range = unit * (starts[index + 1] - starts[index])
        if self._range < 2**32:
            self._range <<= 32
            self._offset = self._offset << 32 | self._word()
        return index

    def _word(self) -> int:
        start = self._bytes_read
        self._bytes_read += 4
        if self._bytes_read > len(self._block) + 7:
            raise ValueError("a block of timestamps is cut short")
        return int.from_bytes(self._block[start:start + 4].ljust(4, b"\0"), "big")


@dataclass
class _Series:
    centre: int = 0
    spread: int = 0
    weight: int = 0
    seen: int = 0
    table: _Table | None = None
    base: int = 0
    stride: int = 0

    def start(self, number: int) -> int:
        self.centre, self.spread, self.seen, self.table = _level(number), 3 * OCTAVE // 4, 1, None
        return number

    def learn(self, number: int, predicted: int, hint: int) -> int:
        """Returns the surprise."""
        surprise = _clamp(_level(number) - self.centre, -2 * OCTAVE, 2 * OCTAVE) >> 16
        error = _clamp(_level(number) - predicted, -3 * self.spread - 16, 3 * self.spread + 16)
        self.weight = _clamp(self.weight + (error * hint >> 34), -2**17, 2**17)
        if self.seen < 16:
            self.seen += 1
            if abs(error) < self.spread >> 7:
                self.spread >>= 2
        rate = min(_top(self.seen), 3)
        self.centre += error >> rate
        self.spread += (abs(error) - self.spread) >> rate
        return surprise


class _Numbers:
    """Reads the numbers of series with the tables that they share."""

    def __init__(self, source: _Input) -> None:
        self._input = source
        peaks = [((9 + 2 * (quarter % 4)) << (quarter // 4)) - 8 for quarter in range(12)]
        self._loose = [_first_table(SMALL, peak, 3 + peak // 4) for peak in peaks]
        self._steady = [_first_table(SMALL, peak, 2 + peak // 16) for peak in peaks]
        self._wide = [_first_table(RELATIVE, 0, width) for width in (1, 2, 3, 4, 6, 9, 12, 17, 24, 34)]
        self._young = {seen: _first_table(RELATIVE, 0, 24) for seen in (1, 2)}

    def alone(self, series: _Series) -> int:
        return self.read(series, 0)[0] if series.seen else series.start(self._input.plain())

    def read(self, series: _Series, hint: int) -> tuple[int, int]:
        """Returns the number and the surprise."""
        if series.table:
            number = self._small(series.table)
            if number >= 16 and series.table.starts[16] < CERTAIN // 2:
                series.start(number)
            return number, 0
        predicted = series.centre + series.weight * hint
        if series.centre < 3 * OCTAVE:
            table = (self._steady if series.spread < OCTAVE // 4 else self._loose)[max(series.centre, 0) >> 30]
            if series.seen == 16:
                table = series.table = _Table(table.starts, 16)
            number = self._small(table)
        else:
            number = self._relative(series, max(predicted, 0))
        return number, series.learn(number, predicted, hint)

    def _small(self, table: _Table) -> int:
        symbol = self._input.symbol(table)
        return self._input.plain() if symbol == ESCAPE else SMALL[symbol].first + self._input.bits(SMALL[symbol].size)

    def _relative(self, series: _Series, predicted: int) -> int:
        half_octaves = _level(series.spread) >> 31
        precision = 33 - _clamp(half_octaves // 2, 2, 32)
        width = _clamp(half_octaves + 2 * min(precision, series.centre >> 32) - 60, 0, 9)
        symbol = self._input.symbol(self._young[series.seen] if series.seen < 3 else self._wide[width])
        if symbol == ESCAPE:
            return self._input.plain()
        octave = predicted >> 32
        kept = min(precision, octave)
        origin = ((octave - kept) << precision) + (((predicted % OCTAVE + OCTAVE) >> (31 - kept)) + 1) // 2
        bucket = origin + RELATIVE[symbol].first + self._input.bits(RELATIVE[symbol].size)
        dropped = max(bucket >> precision, 1) - 1
        return ((bucket - (dropped << precision)) << dropped) + self._input.bits(dropped) - 1 & MASK


@dataclass
class _Context:
    time_moves: bool
    is_signed: dict[int, bool]  # For each counter that moves.
    turns: list[list[_Series]]  # The time's series first, if it moves.
    events: int = 0


class TimestampDecoder:
    def __init__(self, block: bytes, bound: int, start: int, counters: int) -> None:
        self._input = _Input(bytes(block))
        self._numbers = _Numbers(self._input)
        self._bound = min(bound, 2**40)
        self._time = start
        self._counters = [0] * counters
        self._flags: dict[Hashable, _Flag] = defaultdict(_Flag)
        self._series: dict[Hashable, _Series] = defaultdict(_Series)
        self._contexts: dict[Hashable, _Context] = {}
        self._timed_operation = False
        self._phase = self._slowness = 0
        self._step = self._input.plain() if not bound and self._input.bits(1) else 0
        centre = _level(2048 // max(2 * self._bound or self._step >> 24, 1))
        for role in range(3):
            self._series["first_delta", role] = _Series(centre=centre, spread=3 * OCTAVE, seen=4)
        self._to_pause = self._alone("pause_distance")

    def stamp(self, context: Hashable, kind: int) -> Stamp:
        """Reads the next event. `context` is anything that is equal for the events of one context."""
        role = min(kind, OPERATION)
        if context not in self._contexts:
            self._contexts[context] = self._plan(role)
        plan = self._contexts[context]
        turn = iter(plan.turns[plan.events % len(plan.turns)])
        plan.events += 1

        pause, pause_is_last = self._pause()
        delta, surprise = self._delta(next(turn), role) if plan.time_moves else (0, 0)
        self._time = (self._time + pause + delta) & MASK
        for (counter, is_signed), series in zip(plan.is_signed.items(), turn):
            if series.seen:
                number, _ = self._numbers.read(series, surprise)
            else:
                number = series.start(self._alone("first_change", counter))
            total = self._counters[counter] + (_unzigzag(number) if is_signed else number)
            self._counters[counter] = ((total + 2**63) & MASK) - 2**63
        return Stamp(self._time, pause, pause_is_last, [] if role == OPERATION else list(self._counters))

    def _flag(self, *name: Hashable) -> bool:
        return self._input.flag(self._flags[name])

    def _alone(self, *name: Hashable) -> int:
        return self._numbers.alone(self._series[name])

    def _plan(self, role: int) -> _Context:
        time_moves = self._flag("time_moves", role, self._timed_operation)
        self._timed_operation = role == OPERATION and time_moves
        is_signed = {}
        for counter in range(0 if role == OPERATION else len(self._counters)):
            if self._flag("counter_moves", counter):
                is_signed[counter] = self._flag("counter_falls")
        moving = time_moves + len(is_signed)
        period = 1 + self._input.bits(6) if moving and self._flag("has_period") else 1
        return _Context(time_moves, is_signed, [[_Series() for _ in range(moving)] for _ in range(period)])

    def _pause(self) -> tuple[int, bool]:
        self._to_pause -= 1
        if self._to_pause != 0:
            return 0, False
        units = self._alone("pause_length")
        pause = units * 2 * self._bound if self._bound else self._length(units)
        is_last = self._flag("pause_is_last")
        self._to_pause = self._alone("pause_distance")
        return pause, is_last

    def _delta(self, series: _Series, role: int) -> tuple[int, int]:
        """Returns the delta and the surprise."""
        if series.seen:
            units, surprise = self._numbers.read(series, self._slowness)
            self._slowness += (surprise - self._slowness) >> 3
        else:
            if self._bound:
                fineness, base = (self._input.bits(2), self._input.bits(6)) if self._flag("has_lattice") else (0, 0)
                series.stride = 2 * self._bound + 1 - self._bound * (0, 1, 2, 4)[fineness] // 4
                series.base = series.stride * (64 - base)**2 >> 12
            units, surprise = series.start(self._alone("first_delta", role)), 0
        if not self._bound:
            return self._length(units), surprise
        return (series.base + (units - 1) * series.stride if units else 0), surprise

    def _length(self, steps: int) -> int:
        if not self._step:
            return steps
        if not steps:
            return 0 if self._flag("is_instant") else self._alone("miss")
        nearest, rest = divmod((steps * self._step + self._phase + 2**23) & MASK, 2**24)
        excess = rest - 2**23
        reach = (steps >= 2**8) + (steps >= 2**16)
        side = -1 if excess < 0 else 1
        if self._flag("is_nearest", reach, max(excess, -1 - excess) >> 20):
            self._phase = excess
            return nearest
        if self._flag("is_second", reach):
            self._phase = -side * 17 * 2**19
            return nearest + side
        self._phase = 0
        return (nearest + _unzigzag(self._alone("miss"))) & MASK
