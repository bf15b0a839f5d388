"""What recording adds to a lock, an empty parallel region and an empty task."""
import shutil
from statistics import median

from bench import PROJECT, Bench, print_table

MODES = ("profile", "folded", "trace")
# The name, the program that runs it, its case and the passes.
CASES = [("a function's hooks, for comparison", "wrapped", "function", 2_000_000),
         ("lock and unlock", "gcc", "mutex", 1_000_000),
         ("the same, 2 threads contending", "gcc", "contended", 1_000_000),
         ("parallel region of 2, GCC", "gcc", "parallel", 100_000),
         ("parallel region of 2, Clang", "clang", "parallel", 100_000),
         ("task, GCC", "gcc", "task", 300_000),
         ("task, Clang", "clang", "task", 300_000)]


def nanoseconds(bench: Bench, program: str, case: str, passes: int, mode: str) -> float:
    bench.clear_results()
    if mode == "plain":
        return float(bench.run("./gcc" if program == "wrapped" else f"./{program}", case, passes))
    if mode == "throttled":
        return float(bench.run("tracefold", "run", f"./{program}", case, passes, TRACEFOLD_THROTTLE="on",
                               TRACEFOLD_DIR=str(bench.results)))
    return float(bench.record("tracefold", "run", f"./{program}", case, passes, mode=mode))


def report(bench: Bench) -> None:
    compilers = {"gcc": ["gcc"], "wrapped": ["tracefold", "gcc"]}
    if shutil.which("clang"):
        compilers["clang"] = ["clang"]
    for program, compiler in compilers.items():
        bench.run(*compiler, "-O2", "-fopenmp", PROJECT / "benchmarks/thread_costs.c", "-o", program)
    table = [["", "plain", *MODES, "profile, throttled"]]
    for name, program, case, passes in CASES:
        if program not in compilers:
            continue
        runs = [[nanoseconds(bench, program, case, passes, mode) for mode in ("plain", *MODES, "throttled")]
                for _ in range(bench.repeats)]
        plain, *recorded = (median(column) for column in zip(*runs))
        table.append([name, f"{plain:.0f}", *(f"{time - plain:+.0f} ({time / plain:.1f}x)" for time in recorded)])
    bench.clear_results()
    print_table("Threads: nanoseconds for each, and what recording adds", table)
