"""`python -m scorep`: the same as `python -m tracefold`, with Score-P's options."""
import os
import sys

from tracefold._core import native
from tracefold._launch import ensure_library, fail, run

from . import instrumenter

USAGE = """usage: python -m scorep [OPTION...] [--] (SCRIPT | -m MODULE) [ARGUMENT...]

This is Tracefold, in the place of Score-P's Python bindings.

  --noinstrumenter, --nopython  leave out the functions, until the program enables them
  --instrumenter-type=TYPE      dummy leaves them out for good; all other types are alike
  --instrumenter-file=FILE      run FILE before the program

All other options are accepted, and have no effect."""

TYPES = ("cProfile", "cTrace", "profile", "trace", "dummy")


def main() -> None:
    words, records_functions, files = sys.argv[1:], True, []
    while words and words[0].startswith("-") and not words[0].startswith(("-m", "-c")):
        option, _, value = words.pop(0).partition("=")
        if option == "--":
            break
        if option in ("-h", "--help"):
            return print(USAGE)
        if option in ("--nopython", "--noinstrumenter"):
            records_functions = False
        elif option == "--instrumenter-file":
            files.append(value)
        elif option == "--instrumenter-type":
            if value not in TYPES:
                fail(f"--instrumenter-type={value!r} is not valid; use {', '.join(TYPES)}")
            instrumenter.is_dummy = value == "dummy"
    if not words:
        fail("no program was given; see 'python -m scorep --help'")
    ensure_library()
    for file in files:
        if not os.path.isfile(file):
            fail(f"cannot read --instrumenter-file={file!r}")
    native.name_as_scorep()
    run(words, records_functions and not instrumenter.is_dummy, files)
