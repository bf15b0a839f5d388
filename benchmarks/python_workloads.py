"""Prints the seconds that each of a few kinds of Python code takes, as JSON."""
import difflib
import json
import random
import time
from collections.abc import Callable, Iterator
from fractions import Fraction


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def squares(count: int) -> Iterator[int]:
    for number in range(count):
        yield number * number


def use_library() -> None:
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefgh", k=8)) for _ in range(1500)]
    for word in words[:6]:
        difflib.get_close_matches(word, words)
    sum(Fraction(chance.randint(1, 9), chance.randint(1, 9)) for _ in range(20_000))


def loop() -> None:
    total = 0
    for number in range(1_500_000):
        total = (total + number) & 255


WORKLOADS: dict[str, Callable[[], object]] = {
    "recursion": lambda: fibonacci(29),
    "generator": lambda: sum(squares(1_500_000)),
    "difflib and fractions": use_library,
    "no calls": loop,
}


def seconds_of(workload: Callable[[], object]) -> float:
    start = time.perf_counter()
    workload()
    return time.perf_counter() - start


print(json.dumps({name: seconds_of(workload) for name, workload in WORKLOADS.items()}))
