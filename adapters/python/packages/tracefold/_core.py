"""The way to Tracefold's library, if this process has it."""
import sys

if sys.implementation.name != "cpython" or sys.version_info < (3, 9) or "t" in sys.abiflags:
    raise ImportError("tracefold needs CPython 3.9 or later, in a build with the global interpreter lock")

from . import _native as native  # noqa: E402

__all__ = ["command_line", "encoded", "is_connected", "native"]


def command_line() -> list[bytes]:
    """With the interpreter and its options."""
    with open("/proc/self/cmdline", "rb") as file:
        return file.read().split(b"\0")[:-1]


def encoded(text: object) -> bytes:
    return str(text).encode("utf-8", "backslashreplace").replace(b"\0", b"\\0")


def _is_spawned_worker() -> bool:
    """Such a process imports the script again, and would leave a run of its own. A forked one is silent anyway."""
    return any(word.startswith((b"from multiprocessing.", b"joblib.externals.loky.")) for word in command_line())


is_connected = native.has_library() and not _is_spawned_worker() and native.connect()
