"""What sampling and the recording of POSIX and stdio calls cost, each beside the same program without."""
import re
from pathlib import Path
from statistics import median

import workloads
from bench import PROJECT, Bench, launcher, print_table, print_target

RATE = "200"
MOST_SAMPLING_COST = 0.02
LAMMPS_STEPS = 500
# Those that run on 2 ranks for about a second, since they print hundredths.
NAS_CLASSES = {"ep": "A", "ft": "A", "lu": "W"}
OWN_TIME = r"(?:Loop time of|Time in seconds =)\s+(\S+)"


def times_of(bench: Bench, command: list[str], pattern: str, variants: dict[str, dict[str, str]],
             runs: int) -> dict[str, list[float]]:
    """The variants take turns, so that a drift of the machine's speed meets them all."""
    times: dict[str, list[float]] = {name: [] for name in variants}
    for _ in range(runs):
        for name, variables in variants.items():
            output = bench.run(*command, TRACEFOLD_DIR=str(bench.results), TRACEFOLD_THROTTLE="on", **variables)
            times[name] += map(float, re.findall(pattern, output))
            bench.clear_results()
    return times


def report_sampling(bench: Bench, melt: Path, nas: Path | None) -> None:
    variants = {"plain": {"TRACEFOLD_MODE": "off"}} | {
        mode: {"TRACEFOLD_MODE": mode, "TRACEFOLD_SAMPLING": RATE} for mode in ("profile", "trace", "folded")}
    table = [["", "plain, s", *list(variants)[1:]]]
    missed = []
    programs = workloads.lammps(bench, melt, LAMMPS_STEPS) | {
        f"NAS {name.upper()}": [binary] for name, problem in NAS_CLASSES.items()
        if (binary := workloads.nas_binary(nas, name, problem))}
    for name, command in programs.items():
        times = times_of(bench, [*launcher(2), "tracefold", "run", *command], OWN_TIME, variants, 3 * bench.repeats)
        plain = times.pop("plain")
        costs = {mode: median(own / peer for own, peer in zip(seconds, plain)) - 1 for mode, seconds in times.items()}
        table.append([name, f"{median(plain):.3f}", *(f"{cost:+.1%}" for cost in costs.values())])
        missed += [f"{name}, {mode}" for mode, cost in costs.items() if cost >= MOST_SAMPLING_COST]
    print_table(f"What {RATE} samples a second and the MPI calls with their paths add, on 2 ranks", table)
    if len(table) > 1:
        print_target(f"under {MOST_SAMPLING_COST:.0%}", missed)


def report_io(bench: Bench) -> None:
    bench.run("cc", "-O2", PROJECT / "benchmarks" / "file_calls.c", "-o", "file_calls")
    variants = {mode: {"TRACEFOLD_MODE": mode} for mode in ("off", "profile", "trace", "folded")}
    table = [["", *variants]]
    for call in ("fputc", "fwrite", "fprintf", "pwrite", "open"):
        times = times_of(bench, ["tracefold", "run", "./file_calls", call], r"(\S+) ns", variants, bench.repeats)
        table.append([call, *(f"{median(each):,.0f}" for each in times.values())])
    print_table("Nanoseconds for a small call on a cached file; open includes its close", table)
