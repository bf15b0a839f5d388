"""Measures Tracefold's overhead, file sizes and replay error on this machine."""
import argparse
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import analysis
import cost
import growth
import kernel_share
import overhead.part as overhead
import page
import predict
import python_hook
import replay
import sizes
import threads
import watching
from bench import Bench, CommandFailed, positive

REPEATS = 5


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.split(":", 1)[1].strip()
    return platform.machine()


def counts(text: str) -> list[int]:
    return sorted({positive(word) for word in text.split(",")})


Part = Callable[[Bench, argparse.Namespace], None]
PARTS: dict[str, Part] = {
    "overhead": overhead.report,
    "os": lambda bench, given: kernel_share.report(bench),
    "sizes": lambda bench, given: sizes.report(bench, given.melt, given.nas, given.nas_ranks, given.scalatrace,
                                               given.pilgrim),
    "steps": lambda bench, given: growth.report_steps(bench),
    "ranks": lambda bench, given: growth.report_ranks(bench, given.nas, given.ranks, given.plot),
    "python": lambda bench, given: python_hook.report(bench, given.python or [sys.executable]),
    "merging": lambda bench, given: cost.report_merging(bench),
    "folding": lambda bench, given: cost.report_folding(bench),
    "decoding": lambda bench, given: cost.report_decoding(bench, given.melt),
    "threads": lambda bench, given: threads.report(bench),
    "sampling": lambda bench, given: watching.report_sampling(bench, given.melt),
    "io": lambda bench, given: watching.report_io(bench),
    "replay": replay.report,
    "predict": predict.report,
    "analysis": lambda bench, given: analysis.report(bench),
    "page": lambda bench, given: page.report(bench),
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS), help="the parts to run")
    parser.add_argument("--repeats", type=positive,
                        help=f"runs behind each median (default {REPEATS}; for overhead, as many as fit its time)")
    parser.add_argument("--melt", type=Path, default=Path("/usr/share/lammps/examples/melt/in.melt"),
                        help="LAMMPS's melt example; lmp itself comes from PATH")
    parser.add_argument("--nas", type=Path, metavar="DIR", help="has bt.W.x, bt.A.x and so on (default: PATH)")
    parser.add_argument("--nas-ranks", type=counts, default=[4], metavar="N,...", help="for sizes (default 4)")
    parser.add_argument("--ranks", type=counts, default=[16, 64, 256], metavar="N,...",
                        help="for ranks: squares that are powers of 2 (default 16,64,256)")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="where to draw size against ranks")
    for peer in ("--scalatrace", "--pilgrim"):
        parser.add_argument(peer, action="append", default=[], metavar="LIBRARIES",
                            help="its LD_PRELOAD list; of several builds, the smallest file counts")
    parser.add_argument("--python", action="append", metavar="INTERPRETER",
                        help="for python; may be repeated (default: the one that runs this)")
    overhead.add_options(parser)
    replay.add_options(parser)
    options = parser.parse_args()
    options.repeats_given, options.repeats = options.repeats, options.repeats or REPEATS
    return options


def main() -> int:
    options = parse_options()
    runs = "" if options.only == ["overhead"] else f"; medians of {options.repeats} runs"
    print(f"{processor()}, {os.cpu_count()} cores{runs}", flush=True)
    missing = [name for name in ("mpicc", "mpirun", "zstd") if not shutil.which(name)]
    with tempfile.TemporaryDirectory(prefix="tracefold-benchmark-") as folder:
        bench = Bench(options.build.resolve(), Path(folder), options.repeats)
        try:
            for part in options.only:
                if missing and part != "overhead":
                    print(f"Absent, so {part} is not measured: {', '.join(missing)}")
                else:
                    PARTS[part](bench, options)
        except CommandFailed as failure:
            print(failure, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
