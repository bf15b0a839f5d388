"""How fast `analyze` reads exact folded traces, and how its memory changes with their length."""
import os
import time
from statistics import median

import workloads
from bench import PROJECT, Bench, launcher, print_table, print_target

EVENTS = 5_000_000
TRIAL_STEPS = 100
LEAST_EVENTS_A_SECOND = 10e6
LONGER = 4
MOST_GROWTH = 1.25
PATTERNS = [("halo3", 64), ("everyone", 32)]


def record(bench: Bench, ranks: int, command: list[str], steps: int) -> int:
    """Returns the number of events. The steps take the place of the word STEPS."""
    bench.clear_results()
    bench.record(*launcher(ranks), *(steps if word == "STEPS" else word for word in command), mode="folded",
                 timing="exact")
    return int(bench.info(bench.folded)["events"])


def alone(bench: Bench) -> tuple[float, float]:
    """Seconds, and MiB at most."""
    figures = bench.folder / "figures"
    bench.run("/usr/bin/time", "-f", "%e %M", "-o", figures, "tracefold", "analyze", bench.folded, "--json")
    seconds, kilobytes = map(float, figures.read_text().split())
    return seconds, kilobytes / 1024


def together(bench: Bench, processes: int) -> float:
    start = time.perf_counter()
    bench.run(*launcher(processes), "tracefold", "analyze", bench.folded, "--json")
    return time.perf_counter() - start


def report(bench: Bench) -> None:
    workloads.heat(bench, 0)
    workloads.patterns(bench, 0)
    bench.run("tracefold", "mpicc", "-O2", PROJECT / "tests" / "programs" / "planted.c", "-o", "planted")
    programs = [("20 functions and 4 MPI calls", ranks, ["./planted", "functions", "STEPS"]) for ranks in (2, 16)]
    programs += [("heat", ranks, ["./heat", "STEPS", "20"]) for ranks in (2, 128)]
    programs += [(workloads.PATTERNS[name], ranks, ["./patterns", name, "STEPS"]) for name, ranks in PATTERNS]
    processes = max(os.cpu_count() or 1, 2)
    table = [["", "M events/s", f"with {processes} processes", "MiB", f"MiB, {LONGER} times as long"]]
    too_slow, growing = [], []
    for title, ranks, command in programs:
        name = f"{title}, {ranks} ranks"
        few, more = (record(bench, ranks, command, steps) for steps in (TRIAL_STEPS, 2 * TRIAL_STEPS))
        steps = EVENTS * TRIAL_STEPS // (more - few) + 1
        record(bench, ranks, command, steps)
        memory = alone(bench)[1]
        events = record(bench, ranks, command, LONGER * steps)
        runs = [alone(bench) for _ in range(bench.repeats)]
        seconds, more_memory = median(run[0] for run in runs), max(run[1] for run in runs)
        shared = median(together(bench, processes) for _ in range(bench.repeats))
        table.append([name, f"{events / seconds / 1e6:.1f}", f"{events / shared / 1e6:.1f}", f"{memory:.0f}",
                      f"{more_memory:.0f}"])
        too_slow += [name] if events / seconds < LEAST_EVENTS_A_SECOND else []
        mapped_file = bench.folded.stat().st_size / 2**20
        growing += [name] if more_memory - mapped_file > MOST_GROWTH * memory else []
    bench.clear_results()
    print_table(f"Analyzing {LONGER * EVENTS:,} events; the memory is also given for {EVENTS:,}", table)
    print_target("10 million events a second on one core", too_slow)
    print_target("memory that does not grow with the run, beside the mapped file", growing)
