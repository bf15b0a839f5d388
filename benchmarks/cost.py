"""What folding, merging and decoding take in time and memory."""
import math
import time
from pathlib import Path
from statistics import median

import reading
import workloads
from bench import PROJECT, Bench, launcher, print_table, print_target

GRIDS = [(5, 5, 4), (10, 10, 10), (25, 20, 20), (50, 50, 40)]
RANDOM_CALLS = {"paths": 1_000_000, "order": 10_000_000, "sizes": 5_000_000}
DECODING_TARGETS = {"histogram": 50e6, "exact": 20e6}


def report_merging(bench: Bench) -> None:
    table = [["ranks", "us a rank", "KiB a rank", "rank 0, s", "rank 0, MiB", "structure", "file"]]
    costs = []
    for grid in GRIDS:
        ranks, file = math.prod(grid), bench.folder / f"halo-{grid[0]}.tfold"
        seconds, memory, root_seconds, root_memory = map(
            float, bench.run(bench.programs / "merge_ranks", *grid, file).split())
        sizes = bench.info(file)["bytes"]
        costs.append((seconds / math.log(ranks), memory / math.log(ranks)))
        table.append([f"{ranks:,}", f"{seconds * 1e6:.0f}", f"{memory / 2**10:.0f}", f"{root_seconds:.2f}",
                      f"{root_memory / 2**20:.1f}", f"{sizes['structure']:,}", f"{sizes['total']:,}"])
    print_table("Merging a made-up 3-D halo with walls: the mean over all other ranks, and rank 0", table)
    print_target("the mean time and memory grow no faster than log P",
                 [name for name, first, last in zip(["time", "memory"], costs[0], costs[-1]) if last > first])


def report_folding(bench: Bench) -> None:
    bench.run("tracefold", "mpicc", "-O2", PROJECT / "tests" / "programs" / "random_calls.c", "-o", "random_calls")
    table = [["random", "calls", "ns a call", "MiB", "bytes a call"]]
    too_large = []
    for kind, fewer in RANDOM_CALLS.items():
        for calls in (fewer, 4 * fewer):
            seconds, peaks = {}, {}
            for mode in ("off", "folded"):
                start = time.perf_counter()
                peaks[mode] = int(bench.record(*launcher(1), "./random_calls", kind, calls, mode=mode).split()[1])
                seconds[mode] = time.perf_counter() - start
            extra = (peaks["folded"] - peaks["off"]) / 2**10
            table.append([kind, f"{calls:,}", f"{(seconds['folded'] - seconds['off']) / calls * 1e9:,.0f}",
                          f"{extra:.0f}", f"{bench.folded.stat().st_size / calls:.1f}"])
            too_large += [kind] if extra > 16 else []
            bench.clear_results()
    print_table("What recording random calls adds to a process, the final write included", table)
    print_target("at most 16 MiB", too_large)


def report_decoding(bench: Bench, melt: Path) -> None:
    speeds: dict[str, dict[str, float]] = {}
    for name, command in (workloads.heat(bench, 20_000) | workloads.lammps(bench, melt)).items():
        for timing in DECODING_TARGETS:
            bench.record(*launcher(2), "tracefold", "run", *command, mode="folded", timing=timing)
            speeds.setdefault(name, {})[timing] = median(
                float(bench.run(bench.programs / "decode_file", "speed", bench.folded).split()[0])
                for _ in range(bench.repeats))
            bench.clear_results()
    print_table("Million events decoded in a second on one core, once the file is open",
                [["", *DECODING_TARGETS],
                 *([name, *(f"{speed / 1e6:.0f}" for speed in row.values())] for name, row in speeds.items())])
    print_target("50 and 20", [f"{name}, {timing}" for name, row in speeds.items()
                               for timing, speed in row.items() if speed < DECODING_TARGETS[timing]])
    reading.report(bench)
