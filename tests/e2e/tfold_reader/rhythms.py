"""The rhythms section: who is slow when."""

from collections import namedtuple

from .notation import to_signed

Height = namedtuple("Height", "slowest others")
Bin = namedtuple("Bin", "rounds height")
Outlier = namedtuple("Outlier", "round location height")
Rhythm = namedtuple("Rhythm", "keys excess slow_ranks lasting bins outliers")


def read_rhythms(cursor):
    def ratio():
        return 2 ** (to_signed(cursor.unsigned()) / 64)

    def share():
        return cursor.unsigned() / 127

    def height():
        return Height(ratio(), share())

    while not cursor.at_end():
        keys = [(cursor.unsigned(), cursor.unsigned(), cursor.unsigned()) for _ in range(cursor.unsigned())]
        excess, slow_ranks, lengths = ratio(), share(), cursor.unsigned()
        yield Rhythm(keys, excess, slow_ranks, [share() for _ in range(lengths // 4 % 7)],
                     [Bin(cursor.unsigned(), height()) for _ in range(lengths % 4 + 1)],
                     [Outlier(cursor.unsigned(), cursor.unsigned(), height()) for _ in range(lengths // 28)])
