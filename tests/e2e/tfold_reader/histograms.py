"""The time statistics of one edge."""

from collections import namedtuple

MAX_BINS = 8

Bin = namedtuple("Bin", "count mean")
Histogram = namedtuple("Histogram", "locations count sum min max min_location max_location bins")


def read_histogram(cursor):
    locations = cursor.ranks()
    count, least, spread = cursor.unsigned(), cursor.unsigned(), cursor.unsigned()
    if not count:
        raise ValueError("a histogram is empty")
    min_location = max_location = cursor.unsigned()
    total = count * least
    if spread:
        max_location = cursor.unsigned()
        total += cursor.unsigned()
    bins = []
    mean, samples_left = least, count
    for bins_left in range(min(MAX_BINS, count), 0, -1):
        if spread:
            mean += cursor.unsigned()
        bins.append(Bin(samples_left // bins_left, mean))
        samples_left -= bins[-1].count
    return Histogram(locations, count, total, least, least + spread, min_location, max_location, bins)
