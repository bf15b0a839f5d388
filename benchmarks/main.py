"""Measures Tracefold's overhead, file sizes and replay error on this machine."""
import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import overhead
import programs
from bench import Bench, CommandFailed


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.split(":", 1)[1].strip()
    return platform.machine()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=["overhead", "programs"], help="run one part")
    parser.add_argument("--repeats", type=positive, default=5, help="runs behind each median (default 5)")
    parser.add_argument("--melt", type=Path, default=Path("/usr/share/lammps/examples/melt/in.melt"),
                        help="LAMMPS's melt example; lmp itself comes from PATH")
    options = parser.parse_args()

    print(f"{processor()}, {os.cpu_count()} cores; medians of {options.repeats} runs", flush=True)
    with tempfile.TemporaryDirectory(prefix="tracefold-benchmark-") as folder:
        bench = Bench(options.build.resolve(), Path(folder), options.repeats)
        try:
            if options.only != "programs":
                overhead.report(bench)
            if options.only != "overhead":
                programs.report(bench, options.melt)
        except CommandFailed as failure:
            print(failure, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
