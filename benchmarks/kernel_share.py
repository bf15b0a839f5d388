"""What TRACEFOLD_OS=on adds to a recorded run, with perf_event_open and where that is forbidden."""
import os
import random
from statistics import median
from typing import NamedTuple

from bench import PROJECT, Bench, launcher, print_table, print_target

TARGET_PERCENT = 3


class Case(NamedTuple):
    title: str
    ranks: int
    arguments: list[object]  # The kind, the steps of computing in a round, and the rounds in a lap.
    is_extreme: bool = False


CASES = [Case("Functions just too long to be muted", 1, ["calls", 4500, 500]),
         Case("A function and an exchange, as often", 2, ["messages", 4500, 500]),
         Case("Nothing but page faults", 1, ["faults", 0, 25]),
         Case("A function and a wait for a pipe", 1, ["switches", 70000, 30]),
         Case("Nothing but 8-byte exchanges", 2, ["messages", 0, 6000], is_extreme=True),
         Case("Nothing but waits for a pipe", 1, ["switches", 0, 600], is_extreme=True)]
WAYS = {"off": ("off", "perf"), "off again": ("off", "perf"), "on": ("on", "perf"), "on, fallback": ("on", "seccomp")}


def lap_seconds(bench: Bench, case: Case, way: str) -> float:
    setting, confinement = WAYS[way]
    alone = ["taskset", "-c", str(max(os.sched_getaffinity(0))), "env", "OMPI_MCA_ess_singleton_isolated=1"]
    output = bench.run(*(launcher(case.ranks) if case.ranks > 1 else alone), "./confine", confinement,
                       "./kernel_share", *case.arguments, OMPI_MCA_pml="ob1", TRACEFOLD_OS=setting,
                       TRACEFOLD_THROTTLE="on", TRACEFOLD_DIR=str(bench.results))
    bench.clear_results()
    return median(map(float, output.split()))


def report(bench: Bench) -> None:
    bench.run("tracefold", "mpicc", "-O2", PROJECT / "benchmarks/kernel_share.c", "-o", "kernel_share")
    bench.run("cc", "-O2", PROJECT / "tests/programs/confine.c", "-o", "confine")
    rows, missed = [["", "a round, off", *list(WAYS)[1:]]], []
    for case in CASES:
        laps: dict[str, list[float]] = {way: [] for way in WAYS}
        for _ in range(bench.repeats):
            for way in random.sample(list(WAYS), len(WAYS)):
                laps[way].append(lap_seconds(bench, case, way))
        off = median(laps.pop("off"))
        added = {way: 100 * (median(times) / off - 1) for way, times in laps.items()}
        rows.append([case.title + " *" * case.is_extreme, f"{1e6 * off / int(str(case.arguments[2])):.2f} us",
                     *(f"{percent:+.1f}%" for percent in added.values())])
        if not case.is_extreme and max(added["on"], added["on, fallback"]) >= TARGET_PERCENT:
            missed.append(case.title.lower())
    print_table("TRACEFOLD_OS in a profile, without privileges (* does no work, and has no target)", rows)
    print_target(f"TRACEFOLD_OS adds under {TARGET_PERCENT}%", missed)
