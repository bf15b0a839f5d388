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


def compiled_together(build: Path) -> dict[Path, tuple[tuple[Path, ...], list[str]]]:
    """For each file, its group and its search options. One that is compiled for both MPI libraries is checked once."""
    groups = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        file = Path(entry["file"])
        names = re.findall('#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
        members = tuple(Path(name).resolve() for name in names)
        options = [word for before, word in zip(words, words[1:])
                   if re.match("-[DI]|-isystem|-idirafter", word) or before == "-isystem"]
        groups.update({member: (members, options) for member in members})
    return groups


def united(build: Path, number: int, files: list[Path]) -> Path:
    """Most of the time goes to the headers that they share. The analyzer enters included sources only by this name."""
    source = build / "tidy" / f"UnifiedSource{number}.cpp"
    source.write_text("".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))
    return source


def precompile(build: Path, name: str, *headers: str) -> Path:
    source = build / "tidy" / f"{name}.hpp"
    source.parent.mkdir(exist_ok=True)
    source.write_text("".join(f"#include <{header}>\n" for header in ("cmake/standard_library.hpp", *headers)))
    subprocess.run([f"clang++-{VERSION}", *LANGUAGE, f"-I{PROJECT}", "-fpch-instantiate-templates", "-x", "c++-header",
                    source, "-o", source.with_suffix(".pch")], check=True)
    return source.with_suffix(".pch")


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    groups = compiled_together(build)
    plain, for_tests = precompile(build, "plain"), precompile(build, "tests", "catch2/catch.hpp")
    mpi = subprocess.check_output(["pkg-config", "--variable=includedir", "ompi"], text=True).strip()
    # For what only tests, benchmarks or other processors compile.
    last_resort = [f"-I{PROJECT}/include", f"-idirafter{PROJECT}", f"-idirafter{mpi}", "-DOMPI_SKIP_MPICXX"]

    batches: dict[tuple[Path, ...], list[Path]] = {}
    for file in (Path(name).resolve() for name in sys.argv[2:]):
        batches.setdefault(groups[file][0] if file in groups else (file,), []).append(file)

    def is_clean(number: int, files: list[Path]) -> bool:
        is_test = any(file.name.endswith("_test.cpp") and file.parent.name == "unit" for file in files)
        source = [str(files[0])]
        if len(files) > 1:
            source = [f"--config-file={PROJECT / '.clang-tidy'}", str(united(build, number, files))]
        result = subprocess.run([f"clang-tidy-{VERSION}", "--quiet", *source, "--", *LANGUAGE, *ANALYZER,
                                 "-fno-caret-diagnostics", "-include-pch", str(for_tests if is_test else plain),
                                 *(groups[files[0]][1] if files[0] in groups else []), *last_resort],
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        print(result.stdout, end="", flush=True)
        return result.returncode == 0

    largest_first = sorted(batches.values(), key=len, reverse=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, range(len(batches)), largest_first))) else 1


sys.exit(main())
