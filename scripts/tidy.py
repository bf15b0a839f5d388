"""Runs clang-tidy on files of a configured build: tidy.py BUILD_DIR FILE..."""
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
# From version 21 on, clang-tidy passes over the system's headers, which were most of its time.
VERSION = 22
LANGUAGE = ["-std=c++20", "-O2", "-DNDEBUG", "-fPIC"]
# The analyzer follows each function for this many steps.
ANALYZER = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=4000"]


def search_options(build: Path) -> dict[Path, list[str]]:
    """A file that is compiled for both MPI libraries is checked once."""
    options = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        file = Path(entry["file"])
        members = re.findall('#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
        for member in members:
            options[Path(member).resolve()] = [word for before, word in zip(words, words[1:])
                                               if re.match("-[DI]|-isystem", word) or before == "-isystem"]
    return options


def precompile(build: Path, name: str, *headers: str) -> Path:
    source = build / "tidy" / f"{name}.hpp"
    source.parent.mkdir(exist_ok=True)
    source.write_text("".join(f"#include <{header}>\n" for header in ("cmake/standard_library.hpp", *headers)))
    subprocess.run([f"clang++-{VERSION}", *LANGUAGE, f"-I{PROJECT}", "-fpch-instantiate-templates", "-x", "c++-header",
                    source, "-o", source.with_suffix(".pch")], check=True)
    return source.with_suffix(".pch")


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    options = search_options(build)
    plain, for_tests = precompile(build, "plain"), precompile(build, "tests", "catch2/catch.hpp")
    mpi = subprocess.check_output(["pkg-config", "--variable=includedir", "ompi"], text=True).strip()
    # For programs that only tests and benchmarks compile.
    last_resort = [f"-I{PROJECT}/include", f"-idirafter{mpi}", "-DOMPI_SKIP_MPICXX"]

    def is_clean(file: Path) -> bool:
        is_test = file.name.endswith("_test.cpp") and file.parent.name == "unit"
        result = subprocess.run([f"clang-tidy-{VERSION}", "--quiet", str(file), "--", *LANGUAGE, *ANALYZER,
                                 "-fno-caret-diagnostics", "-include-pch", str(for_tests if is_test else plain),
                                 *options.get(file, []), *last_resort],
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(result.stdout, end="", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, (Path(name).resolve() for name in sys.argv[2:])))) else 1


sys.exit(main())
