"""Patterns: endless sequences of integers, stored as nested loops."""

from collections import namedtuple
from itertools import repeat

from .notation import Cursor

Repeat = namedtuple("Repeat", "count value")
Loop = namedtuple("Loop", "passes body")


def parse_pattern(shape, values):
    """Returns the outermost items."""
    shape, values = Cursor(shape), Cursor(values)
    bodies = [[]]
    while not shape.at_end():
        count, is_bracket = divmod(shape.unsigned(), 2)
        if count and is_bracket:
            loop = Loop(count, [])
            bodies[-1].append(loop)
            bodies.append(loop.body)
        elif count:
            bodies[-1].append(Repeat(count, values.signed()))
        elif is_bracket and len(bodies) > 1 and bodies[-1]:
            bodies.pop()
        else:
            raise ValueError("a pattern has an empty run, an empty loop or a stray close")
    if len(bodies) > 1 or not bodies[0]:
        raise ValueError("a pattern is cut short")
    values.expect_end()
    return bodies[0]


def numbers(pattern):
    if pattern is None:
        yield from repeat(0)
    yield from _play(pattern)
    while True:
        yield from _play(pattern[-1:])


def _play(items):
    for item in items:
        if isinstance(item, Repeat):
            yield from repeat(item.value, item.count)
        else:
            for _ in range(item.passes):
                yield from _play(item.body)
