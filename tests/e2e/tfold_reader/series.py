"""Series: lists of integers of a known length, most often one for each rank."""

from itertools import accumulate, islice
from math import isqrt

from .notation import entry, wrap
from .patterns import numbers, read_pattern

SERIES_FORMS = ("constant", "runs", "steps", "listed", "product", "sheared", "relabelled", "moved")


class SeriesReader:
    """Reads the series that share one history, which is a list with the newest first."""

    def __init__(self, packet, history=None):
        self._packet = packet
        self.history = [] if history is None else history

    def read(self, length, hint=0):
        if length <= 2:
            return self._listed(length, hint)
        form = entry(SERIES_FORMS, self._packet.number("Series", hint))
        self._packet.encodings.add(("series", form))
        return getattr(self, f"_{form}")(length, hint)

    def read_and_remember(self, length, hint=0):
        """The specification's series*."""
        values = self.read(length, hint)
        if length >= 4 and len(set(values)) > 1:
            self.history.insert(0, values)
            while len(self.history) > 1024 or (len(self.history) > 1 and sum(map(len, self.history)) > 2**21):
                self.history.pop()
        return values

    def _constant(self, length, hint):
        return [self._packet.signed("Value", hint)] * length

    def _runs(self, length, hint):
        return list(islice(numbers(read_pattern(self._packet, hint)), length))

    def _steps(self, length, hint):
        first = self._packet.signed("Value", hint)
        return [wrap(value) for value in accumulate(self._runs(length - 1, hint), initial=first)]

    def _listed(self, length, hint):
        return [self._packet.signed("Value", hint) for _ in range(length)]

    def _product(self, length, hint):
        width = self._packet.number("Grid")
        if not width or length % width:
            raise ValueError(f"a series of {length} has no rows of {width}")
        rows, columns = self.read(length // width), self.read(width)
        table_width = max(columns) + 1
        table = self.read((max(rows) + 1) * table_width, hint)
        return [entry(table, row * table_width + column) for row in rows for column in columns]

    def _sheared(self, length, hint):
        right, down = entry([(1, 0), (-1, 0), (0, 1), (0, -1)], self._packet.number("Grid", 1))
        stored, side = self.read(length, hint), _side(length)
        return [stored[(y + down * x) % side * side + (x + right * y) % side] for y in range(side) for x in range(side)]

    def _relabelled(self, length, hint):
        earlier = self._earlier(length)
        labels = {value: self._packet.signed("Value", hint) for value in dict.fromkeys(earlier)}
        return [labels[value] for value in earlier]

    def _moved(self, length, hint):
        earlier = self._earlier(length)
        width = _side(length) if self._packet.number("Grid", 2) else length
        height = length // width
        right, down, added = (self._packet.signed("Grid", i) for i in (3, 4, 5))
        return [wrap(added + earlier[(y + down) % height * width + (x + right) % width])
                for y in range(height) for x in range(width)]

    def _earlier(self, length):
        earlier = entry(self.history, self._packet.number("Ago"))
        if len(earlier) != length:
            raise ValueError(f"a series of {length} refers to one of {len(earlier)}")
        return earlier


def read_names(packet, count):
    known, names = [], []
    for index in SeriesReader(packet).read(count):
        if index == len(known):
            known.append(packet.text())
        names.append(entry(known, index))
    return names


def _side(length):
    if isqrt(length)**2 != length:
        raise ValueError(f"a series of {length} is not square")
    return isqrt(length)
