"""What recording Python functions costs, beside cProfile."""
import json
from statistics import median

from bench import PROJECT, Bench, print_table, print_target

WORKLOADS = PROJECT / "benchmarks" / "python_workloads.py"
TOOLS: dict[str, tuple[list[str], str]] = {
    "plain": ([], "off"),
    "cProfile": (["-m", "cProfile", "-o", "profile.out"], "off"),
    "all calls": (["-m", "tracefold"], "off"),
    "throttled": (["-m", "tracefold"], "on"),
}


def seconds_under(bench: Bench, python: str, tool: str) -> dict[str, float]:
    """By workload. They time themselves, which leaves out the start and the writing of each tool's file."""
    options, throttle = TOOLS[tool]
    bench.clear_results()
    output = bench.run(*(["tracefold", "run"] if "tracefold" in options else []), python, *options, WORKLOADS,
                       TRACEFOLD_THROTTLE=throttle, TRACEFOLD_DIR=str(bench.results))
    return dict(json.loads(output))


def report(bench: Bench, interpreters: list[str]) -> None:
    if not json.loads(bench.run("tracefold", "config", "--json"))["python_path"]:
        print("Absent, and not measured: the Python module")
        return
    table = [["", "seconds", *list(TOOLS)[1:]]]
    dearer = []
    for python in interpreters:
        version = bench.run(python, "--version").strip()
        turns = [{tool: seconds_under(bench, python, tool) for tool in TOOLS} for _ in range(bench.repeats)]
        for workload in turns[0]["plain"]:
            plain, cprofile, *own = (median(turn[tool][workload] for turn in turns) for tool in TOOLS)
            name = f"{version}, {workload}"
            table.append([name, f"{plain:.3f}", *(f"{seconds / plain:.2f}x" for seconds in (cprofile, *own))])
            # Without calls, two hooks that cost nothing differ only by noise.
            dearer += [name] if max(own) > cprofile and workload != "no calls" else []
    bench.clear_results()
    print_table("Python's run time under cProfile and under Tracefold", table)
    print_target("cheaper than cProfile", dearer)
