"""User regions: as a block, as a decorator, or by begin and end."""
from __future__ import annotations

import functools
import types

from ._core import encoded, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncGenerator, Callable, Generator
    from contextlib import AbstractContextManager
    from typing import Any, TypeVar

    Function = TypeVar("Function", bound=Callable[..., Any])
    Visit = Callable[[], AbstractContextManager[Any]]

# The flags of code objects. The inspect module has them too, but is slow to import.
_GENERATOR, _COROUTINE, _AWAITABLE_GENERATOR, _ASYNC_GENERATOR = 0x20, 0x80, 0x100, 0x200

_handles: dict[str, object] = {}


def handle_of(name: str, file: str = "", line: int = 0) -> object:
    """A name is one region, and keeps the place that it was first given."""
    handle = _handles.get(name)
    if handle is None:
        handle = native.user_region(encoded(name), encoded(file), line)
        if handle is not None:
            _handles[name] = handle
    return handle


def region_begin(name: str) -> None:
    native.begin(handle_of(name))


def region_end(name: str) -> None:
    """Ends the innermost open region of that name. A mismatch gets a warning and never stops the program."""
    native.end(handle_of(name))


def _in_steps(steps: Any, visit: Visit) -> Generator[Any, Any, Any]:
    """Like `yield from`, with a visit for each step, so that the time between them is not the region's."""
    advance, argument = steps.send, None
    while True:
        try:
            with visit():
                value = [advance(argument)]
        except StopIteration as end:
            return end.value
        finally:
            argument = None
        try:
            advance, argument = steps.send, (yield value.pop())
        except BaseException as error:
            advance, argument = steps.throw, error


@types.coroutine
def _awaited_in_steps(steps: Any, visit: Visit) -> Generator[Any, Any, Any]:
    return (yield from _in_steps(steps, visit))


def _flags_of(function: Any) -> int:
    while isinstance(function, functools.partial):
        function = function.func
    return int(getattr(getattr(function, "__code__", None), "co_flags", 0))


def decorated(function: Any, visit: Visit) -> Any:
    """A callable of the same kind, which runs inside `with visit()`."""
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorated(function.__func__, visit))

    def call(*arguments: Any, **keywords: Any) -> Any:
        with visit():
            return function(*arguments, **keywords)

    def generate(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        return (yield from _in_steps(function(*arguments, **keywords), visit))

    async def wait(*arguments: Any, **keywords: Any) -> Any:
        return await _awaited_in_steps(function(*arguments, **keywords), visit)

    async def stream(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        items = function(*arguments, **keywords)
        step = items.asend(None)
        while True:
            try:
                item = await _awaited_in_steps(step, visit)
            except StopAsyncIteration:
                return
            try:
                step = items.asend((yield item))
            except GeneratorExit:
                await _awaited_in_steps(items.aclose(), visit)
                raise
            except BaseException as error:
                step = items.athrow(error)

    flags = _flags_of(function)
    wrapper: Any = (stream if flags & _ASYNC_GENERATOR else wait if flags & _COROUTINE
                    else generate if flags & _GENERATOR else call)
    return functools.wraps(function)(types.coroutine(wrapper) if flags & _AWAITABLE_GENERATOR else wrapper)


def name_of(function: Any) -> str:
    function = getattr(function, "__func__", function)
    return str(getattr(function, "__qualname__", type(function).__qualname__))


class Region:
    """It has no state of its own, so it may be shared by threads and entered again."""

    __slots__ = ("_handle",)

    def __init__(self, name: str, file: str = "", line: int = 0) -> None:
        self._handle = handle_of(name, file, line)

    def __enter__(self) -> Region:
        native.begin(self._handle)
        return self

    def __exit__(self, *exception: object) -> None:
        native.end(self._handle)

    def __call__(self, function: Function) -> Function:
        wrapper: Function = function if self._handle is None else decorated(function, lambda: self)
        return wrapper


class UnnamedRegion:
    def __enter__(self) -> None:
        raise TypeError("a region around a block needs a name")

    def __exit__(self, *exception: object) -> None:
        pass

    def __call__(self, function: Function) -> Function:
        return Region(name_of(function))(function)


def region(name: Any = None) -> Any:
    """`with region("name"):`, `@region("name")`, or `@region`, which takes the function's name."""
    if isinstance(name, str):
        return Region(name)
    if name is None:
        return UnnamedRegion()
    is_function = callable(name) or isinstance(name, (staticmethod, classmethod))
    return UnnamedRegion()(name) if is_function else Region(str(name))
