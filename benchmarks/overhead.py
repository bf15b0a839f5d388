"""The cost of an enter/exit pair in each mode, beside the floor."""
import shutil
import time
from collections import defaultdict
from statistics import median

from bench import PROJECT, Bench, print_table

CALLS = 20_000_000
SOURCE = PROJECT / "benchmarks" / "call_pairs.c"
MODES = {"profile": ("profile", "histogram"), "trace": ("trace", "histogram"),
         "folded": ("folded", "histogram"), "folded, exact": ("folded", "exact")}
TRACE_TARGET = 2.5


def report(bench: Bench) -> None:
    compilers = [name for name in ("gcc", "clang") if shutil.which(name)]
    bench.run("cc", "-O2", "-DFLOOR", SOURCE, "-o", "floor")
    for compiler in compilers:
        bench.run("tracefold", compiler, "-O2", SOURCE, "-o", f"pairs-{compiler}")

    # Interleaved, so that a change in the machine's speed touches the floor and the modes alike.
    floors: list[float] = []
    running: dict[str, list[float]] = defaultdict(list)
    whole: dict[str, list[float]] = defaultdict(list)
    for _ in range(bench.repeats):
        floors.append(float(bench.run("./floor", CALLS)))
        for compiler in compilers:
            for name, (mode, timing) in MODES.items():
                start = time.perf_counter_ns()
                output = bench.record(f"./pairs-{compiler}", CALLS, mode=mode, timing=timing)
                whole[f"{compiler}, {name}"].append((time.perf_counter_ns() - start) / CALLS)
                running[f"{compiler}, {name}"].append(float(output))
                bench.clear_results()

    floor = median(floors)
    rows = [["", "ns during the run", "x floor", "ns with the final write", "x floor"],
            ["floor: 2 clock reads, 2 stores", f"{floor:.1f}", "1.00", "", ""]]
    for name in running:
        costs = median(running[name]), median(whole[name])
        rows.append([name, *(text for cost in costs for text in (f"{cost:.1f}", f"{cost / floor:.2f}"))])
    print_table(f"One enter/exit pair, over {CALLS:,} calls", rows)
    worst = max(median(running[f"{compiler}, trace"]) for compiler in compilers) / floor
    print(f"Target: at most {TRACE_TARGET} x floor during a run in trace mode: "
          f"{'met' if worst <= TRACE_TARGET else 'MISSED'}")
    for absent in {"gcc", "clang"} - set(compilers):
        print(f"Absent, and not measured: {absent}")
