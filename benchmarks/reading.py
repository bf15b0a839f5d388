"""How fast the reader library gives events to C++ and to Python."""
import sys
import time
from statistics import median

import workloads
from bench import PROJECT, Bench, launcher, print_table

STEPS = 50_000
OPEN = "import sys; from tracefold.reader import Run; run = Run(sys.argv[1])\n"
SCRIPTS = {
    "Python, events()": "for event in run.events(): event['event']",
    "event_table()": "run.event_table()",
    "dump and json": "import json, subprocess\n"
                     "dump = subprocess.Popen(['tracefold', 'dump', sys.argv[1]], stdout=subprocess.PIPE)\n"
                     "for line in dump.stdout: json.loads(line)['event']",
}


def seconds_of(bench: Bench, *command: object) -> float:
    start = time.perf_counter()
    bench.run(*command, PYTHONPATH=str(bench.build / "lib/tracefold/python"))
    return time.perf_counter() - start


def report(bench: Bench) -> None:
    bench.run("c++", "-std=c++17", "-O2", PROJECT / "examples/read_messages.cpp", "-o", "read_messages",
              f"-I{bench.build}/include", f"-L{bench.build}/lib", f"-Wl,-rpath,{bench.build}/lib", "-ltracefold_reader")
    readers = {"C++": ["./read_messages"]} | {name: [sys.executable, "-c", OPEN + text]
                                              for name, text in SCRIPTS.items()}
    [heat] = workloads.heat(bench, STEPS).values()
    table = [["", *readers]]
    for name, mode, timing in [("histogram", "folded", "histogram"), ("exact", "folded", "exact"),
                               ("OTF2", "trace", "exact")]:
        bench.record(*launcher(2), *heat, 8, mode=f"profile,{mode}", timing=timing)
        millions = bench.info(bench.results)["events"] / 1e6
        times = [median(seconds_of(bench, *command, bench.results) for _ in range(bench.repeats))
                 for command in readers.values()]
        table.append([name, *(f"{millions / seconds:.1f}" for seconds in times)])
        bench.clear_results()
    print_table(f"Million events read in a second, of heat's {millions:.1f}, with the start of the process", table)
