"""Patterns: endless sequences of integers, stored as nested loops."""

from collections import namedtuple
from itertools import repeat

Repeat = namedtuple("Repeat", "count value")
Loop = namedtuple("Loop", "passes body")


def read_pattern(packet, hint):
    """Returns the outermost items."""
    bodies = [[]]
    while token := packet.number("Shape", len(bodies) - 1):
        count, is_bracket = divmod(token, 2)
        if not is_bracket:
            bodies[-1].append(Repeat(count, packet.signed("Difference", hint)))
        elif count:
            loop = Loop(count, [])
            bodies[-1].append(loop)
            bodies.append(loop.body)
        elif len(bodies) > 1 and bodies[-1]:
            bodies.pop()
        else:
            raise ValueError("a pattern has an empty loop or a stray close")
    if len(bodies) > 1:
        raise ValueError("a pattern is cut short")
    return bodies[0]


def numbers(pattern):
    yield from _play(pattern)
    while True:
        yield from _play(pattern[-1:]) if pattern else repeat(0)


def length(pattern):
    """How many numbers come before the last item starts to repeat."""
    return sum(item.count if isinstance(item, Repeat) else item.passes * length(item.body) for item in pattern)


def _play(items):
    for item in items:
        if isinstance(item, Repeat):
            yield from repeat(item.value, item.count)
        else:
            for _ in range(item.passes):
                yield from _play(item.body)
