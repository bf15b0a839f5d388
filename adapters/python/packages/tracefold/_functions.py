"""Puts in the hook that records every Python function."""
from __future__ import annotations

import atexit
import os
import sys
import types

from ._core import native

_monitoring = getattr(sys, "monitoring", None)
# Those that no kind of tool has claimed come first, so that cProfile and debuggers still work.
_TOOL_IDS = (4, 3, 5, 2, 1, 0)

_is_hooked: bool | None = None
_tool: int | None = None


def _forbid_inlining() -> None:
    """Early 3.11 inlines a hot __getitem__ past the hook, unless the function's version number is over 16 bits.

    So this uses up the small numbers. A function gets a new one wherever a hot call meets it after a change.
    """
    calls = 128
    source = "for _ in range(8): pass\n" + "f(); f.__defaults__ = None\n" * calls
    code = compile(source, "<tracefold>", "exec")
    for _ in range(2 ** 16 // calls + 1):
        exec(code.replace(), {"f": lambda: None})
    classes, seen = [object], set()
    while classes:
        kind = classes.pop()
        if id(kind) not in seen:
            seen.add(id(kind))
            classes += type.__subclasses__(kind)
            getter = vars(kind).get("__getitem__")
            if isinstance(getter, types.FunctionType):
                getter.__defaults__ = getter.__defaults__


def _monitor() -> bool:
    global _tool
    assert _monitoring is not None
    _tool = next((tool for tool in _TOOL_IDS if _monitoring.get_tool(tool) is None), None)
    if _tool is None or not native.prepare_hook(sys.version_info.minor, _monitoring.DISABLE):
        return False
    _monitoring.use_tool_id(_tool, "tracefold")
    events = 0
    for name in ("start", "resume", "throw", "return", "yield", "unwind"):
        event = getattr(_monitoring.events, "PY_" + name.upper())
        _monitoring.register_callback(_tool, event, getattr(native, "on_" + name))
        events |= event
    _monitoring.set_events(_tool, events)
    return True


def _stop() -> None:
    native.stop_hook()
    if _monitoring is not None and _monitoring.get_tool(_tool) == "tracefold":
        _monitoring.set_events(_tool, 0)


def _stop_at_exit() -> None:
    _stop()
    # After Ctrl-C, the interpreter ends by a signal, and so past the exit handlers of C.
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        native.finish_if_alone()


def _hook() -> bool:
    if (3, 11) <= sys.version_info < (3, 11, 7):
        _forbid_inlining()
    if not (_monitor() if _monitoring is not None else native.prepare_hook(sys.version_info.minor, None)):
        native.warn(b"this interpreter has no room for Tracefold's hook, so Python functions are not recorded")
        return False
    atexit.register(_stop_at_exit)
    os.register_at_fork(after_in_child=_stop)
    return True


def record_functions(on: bool = True) -> bool:
    """Starts or stops recording the Python functions that this thread calls, and threads that start later.

    Those that are running stay as they are. Returns whether they were recorded before.
    """
    global _is_hooked
    if _is_hooked is None and on and native.is_measuring():
        _is_hooked = False  # Another thread may get here meanwhile.
        _is_hooked = _hook()
    before = native.records_functions()
    if _is_hooked is not None and native.record_functions(bool(on)) and _monitoring is not None:
        _monitoring.restart_events()
    return before
