"""Score-P's annotations. A region that is given a name is called "user:NAME"."""
from __future__ import annotations

import contextlib
import sys
import types

import tracefold
from tracefold._core import encoded, native
from tracefold._regions import Region, UnnamedRegion, decorated, handle_of, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tracefold._regions import Function


def _place_of_user() -> tuple[str, int]:
    """Where a function of this module was called. A filter's rules for files go by it."""
    frame = sys._getframe(2)
    while frame.f_globals is globals() and frame.f_back is not None:
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


def region_begin(name: str, file_name: str | None = None, line_number: int | None = None) -> None:
    file, line = (file_name, line_number or 0) if file_name else _place_of_user()
    native.begin(handle_of(f"user:{name}", file, line))


def region_end(name: str) -> None:
    native.end(handle_of(f"user:{name}"))


def instrument_function(fun: Function) -> Function:
    """Has it recorded under its usual name, also while other functions are not."""
    code = getattr(fun, "__code__", None)
    place = (code.co_filename, code.co_firstlineno) if code is not None else ()
    own = Region(f"{getattr(fun, '__module__', None)}:{name_of(fun)}", *place)

    def visit() -> contextlib.AbstractContextManager[Any]:
        if code is not None and native.records_functions():
            return contextlib.nullcontext()
        return own

    wrapper: Function = decorated(fun, visit)
    return wrapper


def instrument_module(module: types.ModuleType) -> types.ModuleType:
    """Does that to the functions in it, in place."""
    for name, value in list(vars(module).items()):
        if isinstance(value, types.FunctionType):
            setattr(module, name, instrument_function(value))
    return module


class _FunctionRegion(UnnamedRegion):
    def __call__(self, function: Function) -> Function:
        return instrument_function(function)


def region(region_name: Any = "") -> Any:
    """For a block, or as a decorator, which needs no name."""
    if callable(region_name):
        return instrument_function(region_name)
    return Region(f"user:{region_name}", *_place_of_user()) if region_name else _FunctionRegion()


def rewind_begin(name: str, file_name: str | None = None, line_number: int | None = None) -> None:
    """A plain region: nothing is ever discarded."""
    region_begin(name, file_name, line_number)


def rewind_end(name: str, value: bool) -> None:
    region_end(name)


def enable_recording() -> None:
    tracefold.recording_on()


def disable_recording() -> None:
    tracefold.recording_off()


def parameter_int(name: str, value: int) -> None:
    native.parameter_int(encoded(name), value)


def parameter_uint(name: str, value: int) -> None:
    native.parameter_uint(encoded(name), value)


def parameter_string(name: str, value: str) -> None:
    native.parameter_string(encoded(name), encoded(value))


def force_finalize() -> None:
    """Writes the results now. Those of an MPI job are written in MPI_Finalize, whatever is called before."""
    native.finish_if_alone()


def reregister_exit_handler() -> None:
    """There is no need: the results are written after all exit handlers."""
