"""What every group of rows needs: building for a tool, running under it, and repeating in shuffled rounds."""
import argparse
import json
import random
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from bench import PROJECT, Bench, CommandFailed
from overhead import tools
from overhead.table import Row, Table
from overhead.tools import Tool

SOURCES = PROJECT / "benchmarks" / "overhead" / "programs"
CXX_OF = {"gcc": "g++", "clang": "clang++"}
COMPILER_TITLES = {"gcc": "GCC", "clang": "Clang"}
UNTHROTTLED = "TRACEFOLD_THROTTLE=off"
LIMIT = ("timeout", "--kill-after=5", "120")
TIMED_OUT = "timed out"
LEAST_ROUNDS, MOST_ROUNDS = 3, 40
Item = TypeVar("Item")


@dataclass
class Total:
    """What programs/turns.hpp prints for a contestant."""
    seconds: float
    operations: int
    typical: float  # Seconds an operation in the median turn. For the floor, which one interruption would spoil.

    @property
    def each(self) -> float:
        """Over all turns, since the median turn would leave out rare, long drains."""
        return self.seconds / self.operations


def totals(output: str) -> dict[str, Total]:
    lines = [line.split() for line in output.splitlines() if line.startswith("total ")]
    if not lines:
        raise CommandFailed("the program printed no totals")
    return {name: Total(float(seconds), int(count), float(typical)) for _, name, seconds, count, typical in lines}


def timed(bench: Bench, command: Sequence[object]) -> tuple[float, str]:
    start = time.perf_counter()
    output = bench.run(*command)
    return time.perf_counter() - start, output


def report_of(bench: Bench) -> Any:
    return json.loads(bench.run("tracefold", "report", tools.RESULTS, "--json"))


def require_visits(bench: Bench, prefix: str, expected: int) -> None:
    """Every call must be in the recording, or the figure would be of something cheaper."""
    visits = sum(region["visits"] for region in report_of(bench)["regions"] if region["name"].startswith(prefix))
    if visits != expected:
        raise CommandFailed(f"{visits} calls of {prefix}* were recorded, of {expected}")


class Study:
    def __init__(self, bench: Bench, given: argparse.Namespace) -> None:
        self.bench = bench.in_subfolder("overhead")
        self.given = given
        self.table = Table()
        self.compilers = [name for name, cxx in CXX_OF.items() if shutil.which(name) and shutil.which(cxx)]
        self.score_p = tools.installed("scorep", tools.SCORE_P)
        self.uftrace = tools.installed("uftrace", [tools.UFTRACE])
        self.mpi_peers = [*map(tools.pilgrim, given.pilgrim[:1]), *([tools.mpip(given.mpip)] if given.mpip else []),
                          *tools.installed("eztrace", [tools.EZTRACE])]
        self.shuffler = random.Random(0)
        self.places = 0
        self.use_defaults(self.bench)

    @staticmethod
    def use_defaults(bench: Bench) -> None:
        del bench.environment["TRACEFOLD_THROTTLE"]
        bench.environment["OMP_NUM_THREADS"] = "1"

    def archive(self, name: str) -> Path | None:
        """One of the libraries in benchmarks/CMakeLists.txt."""
        path = self.bench.programs / f"liboverhead_{name}.a"
        return path if path.exists() else None

    def compile(self, family: str, compiler: str, *arguments: object, throttle: str = "on") -> None:
        wrapper = [family] if family in ("tracefold", "scorep") else []
        hooks = ["-finstrument-functions"] if family == "uftrace" else []
        self.bench.run(*wrapper, compiler, "-O2", *hooks, *arguments, TRACEFOLD_THROTTLE=throttle)

    def with_workloads(self, archive: Path, family: str, compiler: str, *flags: str,
                       libraries: Sequence[str] = ()) -> Path:
        """Links the archive with both copies of programs/calls.c."""
        binary = self.bench.folder / f"{archive.stem}-{family}-{compiler}"
        if not binary.exists():
            self.compile("plain", compiler, "-c", *flags, SOURCES / "calls.c", "-o", "plain.o")
            self.compile(family, compiler, "-c", "-DHOOKED", *flags, SOURCES / "calls.c", "-o", "hooked.o",
                         throttle="off")
            self.compile(family, CXX_OF[compiler], "plain.o", "hooked.o", archive, *libraries, "-pthread", "-o", binary,
                         throttle="off")
        return binary

    def rounds(self, seconds: float) -> Iterator[int]:
        """As many as --repeats says, or else as fit in `seconds`."""
        start = time.monotonic()
        for index in range(self.given.repeats_given or MOST_ROUNDS):
            is_out_of_time = index >= LEAST_ROUNDS and (time.monotonic() - start) * (index + 1) / index > seconds
            if is_out_of_time and not self.given.repeats_given:
                return
            yield index

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return self.shuffler.sample(items, len(items))

    @contextmanager
    def place(self, inputs: Sequence[Path] = ()) -> Iterator[Bench]:
        """A folder for one run. Removing it at once also spares later runs the writing back of its files."""
        self.places += 1
        bench = self.bench.in_subfolder(f"run-{self.places}")
        self.use_defaults(bench)
        try:
            for file in inputs:
                shutil.copy(file, bench.folder)
            yield bench
        finally:
            shutil.rmtree(bench.folder)

    @contextmanager
    def attempt(self, tool: Tool, *rows: Row, inputs: Sequence[Path] = ()) -> Iterator[Bench]:
        """A run that fails, or records nothing, takes the place of the tool's figures in these rows."""
        with self.place(inputs) as bench:
            try:
                yield bench
                tool.check(bench)
            except CommandFailed as failure:
                fail(tool, rows, failure)


def fail(tool: Tool, rows: Sequence[Row], failure: CommandFailed) -> None:
    if tool is tools.PLAIN:
        raise failure
    for row in rows:
        row.cells[tool.name].failure = TIMED_OUT if failure.timed_out else "failed"
    print(f"{rows[0].title}, {tool.name}:", *str(failure).splitlines()[:5], sep="\n  ", file=sys.stderr)


def working(candidates: Sequence[Tool], row: Row) -> list[Tool]:
    """Those that have not failed in this row."""
    return [tool for tool in candidates if tool.name not in row.cells or not row.cells[tool.name].failure]
