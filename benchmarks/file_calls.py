"""What the recording of POSIX and stdio calls costs."""
from statistics import median

from bench import PROJECT, Bench, print_table

MODES = ("off", "profile", "trace", "folded")


def nanoseconds(bench: Bench, call: str, mode: str) -> float:
    output = bench.run("tracefold", "run", "./file_calls", call, TRACEFOLD_MODE=mode,
                       TRACEFOLD_DIR=str(bench.results), TRACEFOLD_THROTTLE="on")
    bench.clear_results()
    return float(output.split()[0])


def report(bench: Bench) -> None:
    bench.run("cc", "-O2", PROJECT / "benchmarks" / "file_calls.c", "-o", "file_calls")
    table = [["", *MODES]]
    for call in ("fputc", "fwrite", "fprintf", "pwrite", "open"):
        turns = [[nanoseconds(bench, call, mode) for mode in MODES] for _ in range(bench.repeats)]
        table.append([call, *(f"{median(times):,.0f}" for times in zip(*turns))])
    print_table("Nanoseconds for a small call on a cached file; open includes its close", table)
