"""The overhead part of benchmarks/run: its options, and the order and time of its groups of rows."""
import argparse
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import Bench, positive
from overhead import footprint, mpi_calls, pairs, slowdown, tools
from overhead.study import COMPILER_TITLES, Study


@dataclass
class Group:
    measure: Callable[[Study, float], None]
    seconds: float  # For its rounds, without building.
    archive: str = ""  # What it needs of benchmarks/CMakeLists.txt.


GROUPS = {"pairs": Group(pairs.measure_pairs, 50, "pairs"),
          "threads": Group(pairs.measure_threads, 8, "pairs"),
          "counters": Group(pairs.measure_counters, 5, "pairs"),
          "mpi": Group(mpi_calls.measure_calls, 25, "mpi_calls"),
          "pingpong": Group(mpi_calls.measure_ping_pong, 20, "mpi_calls"),
          "start": Group(footprint.measure_start, 15),
          "memory": Group(footprint.measure_memory, 0, "gaps"),
          "pauses": Group(footprint.measure_pauses, 12, "gaps"),
          "stl": Group(slowdown.measure_stl, 80),
          "programs": Group(slowdown.measure_real_programs, 860)}


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for overhead", "scorep, uftrace and eztrace come from PATH. It also takes "
                                      "--pilgrim and --programs.")
    group.add_argument("--rows", choices=GROUPS, nargs="+", default=list(GROUPS), help="the groups of rows to measure")
    group.add_argument("--mpip", metavar="LIBRARIES", help="mpiP's LD_PRELOAD list")
    group.add_argument("--nas-plain", type=Path, metavar="DIR", help="has bt.A.x and so on, with is.B.x for IS")
    group.add_argument("--nas-wrapped", type=Path, metavar="DIR", help="the same, built with the wrapper")
    group.add_argument("--turn", type=positive, default=20, metavar="MS",
                       help="how long a whole program runs before the next has its turn (default 20); "
                       "more than a run takes puts them back to back")


def note_absences(study: Study) -> None:
    present = {f"{title} ({name} on PATH, with its C++ driver)": name in study.compilers
               for name, title in COMPILER_TITLES.items()}
    present |= {f"{title} ({program} on PATH)": bool(shutil.which(program))
                for title, program in {"Score-P": "scorep", "uftrace": "uftrace", "EZTrace": "eztrace"}.items()}
    present |= {"Pilgrim (--pilgrim)": bool(study.given.pilgrim), "mpiP (--mpip)": bool(study.given.mpip)}
    for what, is_present in present.items():
        if not is_present:
            study.table.absent(what)


def report(bench: Bench, given: argparse.Namespace) -> None:
    study = Study(bench, given)
    note_absences(study)
    try:
        for name, group in GROUPS.items():
            if name not in given.rows or not study.compilers:
                continue
            if group.archive and not study.archive(group.archive):
                study.table.absent(f"Google Benchmark or Open MPI when building, for the rows of {name}")
                continue
            start = time.monotonic()
            group.measure(study, group.seconds)
            print(f"Measured {name} in {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)
    finally:  # What was measured before a failure or an interrupt is still worth having.
        print(f"\n{study.table.markdown(tools.COLUMNS)}", flush=True)
