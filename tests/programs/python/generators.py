"""Frames that are left and entered again. The consumers sleep, and the producers do not."""
import asyncio
import contextlib
import time

import tracefold

NAP = 0.05


def numbers():
    try:
        yield from range(10)
    except KeyError:
        yield "caught"


def abandoned():
    with tracefold.region("inside a generator"):
        yield from range(10)


@tracefold.region("around a generator")
def decorated():
    return (yield "first") * 2


def consume():
    one, other = numbers(), abandoned()
    for _ in range(3):
        next(one)
        time.sleep(NAP)
        next(other)
    assert one.throw(KeyError()) == "caught"
    assert list(one) == []
    other.close()
    steps = decorated()
    next(steps)
    time.sleep(NAP)
    try:
        steps.send(21)
    except StopIteration as end:
        assert end.value == 42


def helper():
    pass


@contextlib.contextmanager
def block(name):
    with tracefold.region(name):
        yield


@contextlib.asynccontextmanager
async def async_block(name):
    with tracefold.region(name):
        yield


@tracefold.region("around a stream")
async def stream():
    for number in range(2):
        await asyncio.sleep(0)
        yield number


async def task(name):
    with tracefold.region(name):
        for _ in range(3):
            await asyncio.sleep(NAP)
            helper()


@tracefold.region("around a coroutine")
async def both():
    await asyncio.gather(task("first task"), task("second task"))
    async with async_block("async block"):
        await asyncio.sleep(0)
        helper()
    return [number async for number in stream()]


consume()
with block("block"), contextlib.ExitStack() as stack:
    stack.enter_context(tracefold.region("stacked"))
    helper()
assert asyncio.iscoroutinefunction(both) and asyncio.run(both()) == [0, 1]
left_to_the_end = abandoned()
next(left_to_the_end)
print("done")
