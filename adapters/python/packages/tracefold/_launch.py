"""`python -m tracefold`: runs a program as the interpreter would, and records it."""
from __future__ import annotations

import builtins
import importlib.machinery
import os
import runpy
import sys
import time
import types

from ._core import command_line, is_connected
from ._functions import record_functions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import NoReturn

USAGE = """usage: python -m tracefold [--no-functions] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT...]

Records the program's Python functions, user regions and MPI calls. The TRACEFOLD_* variables apply;
'tracefold config' lists them.

  --no-functions  leave out the functions, until the program calls tracefold.record_functions()"""


def fail(message: str) -> NoReturn:
    """Once per job. The other ranks give the first one time, since a launcher kills the job when any fails."""
    names = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID")
    if next((os.environ[name] for name in names if name in os.environ), "0") == "0":
        print("tracefold:", message, file=sys.stderr, flush=True)
    else:
        time.sleep(2)
    os._exit(2)  # There is nothing to write.


def ensure_library() -> None:
    """Starts the interpreter anew if need be, since Tracefold's library has to be loaded before all others."""
    if is_connected:
        return
    prefix = os.path.join(os.path.dirname(os.path.realpath(__file__)), *[os.pardir] * 4)
    command = os.path.normpath(os.path.join(prefix, "bin", "tracefold"))
    if os.environ.get("_TRACEFOLD_RUN_PID") == str(os.getpid()):
        fail(f"{sys.executable} did not load Tracefold's library; it may be linked statically")
    try:
        os.execv(command, [*map(os.fsencode, (command, "run", sys.executable)), *command_line()[1:]])
    except OSError as error:
        fail(f"cannot run {command}: {error.strerror}")


def _set_first_path(path: str) -> None:
    """In place of the working directory, which -m has put there."""
    if not sys.flags.isolated and not getattr(sys.flags, "safe_path", False):
        sys.path[0] = path


def _module_runner(name: str, sets_argv: bool) -> Callable[[], object]:
    return lambda: getattr(runpy, "_run_module_as_main")(name, sets_argv)


def _script_runner(script: str, main: types.ModuleType) -> Callable[[], object]:
    path = os.path.abspath(script)
    if os.path.isdir(path) or _is_archive(path):
        _set_first_path(path)
        if sys.path[0] != path:
            sys.path.insert(0, path)
        return _module_runner("__main__", False)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        fail(f"cannot read {script!r}: {error.strerror}")
    _set_first_path(os.path.dirname(os.path.realpath(path)))
    if path.endswith(".pyc"):
        compiled = importlib.machinery.SourcelessFileLoader("__main__", path)
        vars(main).update(__file__=path, __cached__=None, __loader__=compiled)
        return lambda: exec(compiled.get_code("__main__") or "", vars(main))
    vars(main).update(__file__=path, __cached__=None, __loader__=importlib.machinery.SourceFileLoader("__main__", path))
    return lambda: exec(compile(source, path, "exec", dont_inherit=True), vars(main))


def _is_archive(path: str) -> bool:
    import zipimport
    try:
        zipimport.zipimporter(path)
    except ImportError:
        return False
    return True


def _runner(words: list[str], main: types.ModuleType) -> Callable[[], object]:
    """Also sets sys.argv and sys.path."""
    first, *rest = words
    option = first[:2]
    if option not in ("-m", "-c"):
        sys.argv[:] = words
        return _script_runner(first, main)
    if first == option and not rest:
        fail(f"{option} needs an argument")
    value = first[2:] or rest.pop(0)
    sys.argv[:] = [option, *rest]
    if option == "-m":
        return _module_runner(value, True)
    _set_first_path("")
    return lambda: exec(compile(value, "<string>", "exec", dont_inherit=True), vars(main))


def _hide_own_frames() -> None:
    """From the traceback of the exception that is about to end the program."""
    report = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: types.TracebackType | None) -> None:
        sys.excepthook = report
        frames = traceback
        while frames is not None:
            if frames.tb_frame.f_globals is globals():
                traceback = frames.tb_next
            frames = frames.tb_next
        report(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = hook


def run(words: list[str], records_functions: bool, preludes: Sequence[str] = ()) -> None:
    """`words` are what would follow `python` and its options. `preludes` are files to run first, with the same path."""
    ensure_library()
    main = types.ModuleType("__main__")
    vars(main).update(__builtins__=builtins)
    if sys.version_info < (3, 14):
        vars(main).update(__annotations__={})
    start = _runner(words, main)
    for file in preludes:
        runpy.run_path(file)
    sys.modules["__main__"] = main
    record_functions(records_functions)
    try:
        start()
    except SystemExit:
        raise
    except BaseException:
        _hide_own_frames()
        raise


def main() -> None:
    words, records_functions = sys.argv[1:], True
    while words and words[0].startswith("-") and not words[0].startswith(("-m", "-c")):
        option = words.pop(0)
        if option == "--":
            break
        if option in ("-h", "--help"):
            return print(USAGE)
        if option != "--no-functions":
            fail(f"{option!r} is no option of 'python -m tracefold'; the interpreter's own go before -m")
        records_functions = False
    if not words:
        fail("no program was given; see 'python -m tracefold --help'")
    run(words, records_functions)
