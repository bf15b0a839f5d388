"""How close replays come to the untraced programs: one table, and the targets."""
import argparse
import math
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

import replay_programs
from bench import Bench, positive, print_table, print_target
from pmpi_timer import MPICH, OPEN_MPI, cores
from replay_programs import Program
from replay_runs import COLUMNS, Plan, Samples, measure

RESAMPLES = 2000
# Heading, figure, and the word of --columns that selects it.
SIDE_FIGURES = [("averages", "averages", "averages"), ("independent", "independent", "independent"),
                ("exact", "exact", "exact"), ("exact, own", "exact, own", "exact"),
                ("ScalaReplay", "scalareplay", "scalareplay"), ("TCP", "tcp", "tcp"),
                ("to MPICH", "to mpich", "mpich"), ("from MPICH", "from mpich", "mpich")]
LEGEND = """\
Each error is the median, over the repeats, of a replay's wall time against the untraced program's.
spread: the range of the untraced times. MPI: the worst rank's error in MPI time, as a share of wall time.
own: against the recording, by Tracefold's clock. TCP, to MPICH: against the untraced program there."""


@dataclass
class Row:
    program: Program
    samples: Samples

    def failure(self, figure: str) -> str | None:
        return self.samples.failure(figure.removesuffix(", own"))

    def error(self, figure: str) -> float | None:
        if figure == "mpi":
            by_rank: list[float] = [median(errors) for errors in zip(*self.samples.mpi_errors)]
            return sorted(by_rank, key=abs)[-1] if by_rank else None
        values = self.samples.errors[figure]
        return median(values) if values else None

    def cell(self, figure: str) -> str:
        error = self.error(figure)
        return self.failure(figure) or ("-" if error is None else f"{error:+.1%}")

    def size_of_error(self, figure: str) -> float:
        """A run that failed misses every target."""
        error = self.error(figure)
        return math.inf if error is None or self.failure(figure) else abs(error)


def interval(values: list[float]) -> str:
    """The 95% bootstrap interval of the median."""
    if len(values) < 2:
        return "-"
    draw = random.Random(0)
    cuts = quantiles((median(draw.choices(values, k=len(values))) for _ in range(RESAMPLES)), n=40)
    return f"{cuts[0]:+.1%} to {cuts[-1]:+.1%}"


def print_rows(rows: list[Row], plan: Plan) -> None:
    figures = {"MPI": "mpi"} if "mpi" in plan.columns else {}
    figures["own"] = "wall, own"
    figures |= {heading: figure for heading, figure, column in SIDE_FIGURES if column in plan.columns}
    table = [["", "ranks", "untraced s", "spread", "wall", "95% interval", *figures]]
    for row in rows:
        times = row.samples.untraced
        table.append([row.program.title, str(row.program.ranks), f"{median(times):.2f}" if times else "-",
                      f"{(max(times) - min(times)) / median(times):.1%}" if len(times) > 1 else "-",
                      row.cell("wall"), interval(row.samples.errors["wall"]), *map(row.cell, figures.values())])
    print_table(f"Replay error, from histograms unless exact; {plan.side_repeats} repeats to the right of own", table)
    print(LEGEND)


def print_bound(target: str, rows: list[Row], figure: str, bound: float) -> None:
    print_target(f"{target} within {bound:.0%}",
                 [f"{row.program.title} ({row.cell(figure)})" for row in rows if row.size_of_error(figure) > bound])


def print_targets(rows: list[Row], plan: Plan) -> None:
    made_up = [row for row in rows if not row.program.is_application]
    for name, group in (("applications", [row for row in rows if row.program.is_application]),
                        ("made-up programs", made_up)):
        if not group:
            continue
        typical = median(row.size_of_error("wall") for row in group)
        print_target(f"{name}: the median wall time error, {typical:.1%}, within 2%",
                     [f"{typical - 0.02:.1%}"] if typical > 0.02 else [])
        print_bound(f"{name}: each wall time", group, "wall", 0.05)
        if "mpi" in plan.columns:
            print_bound(f"{name}: each rank's MPI time, as a share of wall time,", group, "mpi", 0.05)
    if "exact" in plan.columns:
        print_bound("from exact timing, the recording's own wall time", rows, "exact, own", 0.02)
    if "tcp" in plan.columns:
        print_bound("over TCP, the real program's wall time", rows, "tcp", 0.10)
    if "mpich" in plan.columns and made_up:
        print_target("a recording under either MPI library replays under the other",
                     [row.program.title for row in made_up if row.failure("to mpich") or row.failure("from mpich")])


def program_names(pattern: str) -> list[str]:
    names = replay_programs.matching(pattern)
    if not names:
        raise argparse.ArgumentTypeError(f"'{pattern}' matches none of {', '.join(replay_programs.NAMES)}")
    return names


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for replay")
    group.add_argument("--programs", type=program_names, nargs="+", default=[replay_programs.USUAL], metavar="NAME",
                       help="bt, cg, ..., lammps, hpcc, 2us, or PATTERN/SYNC of tests/programs/imbalance.c; "
                       "wildcards as in 'drift/*'")
    group.add_argument("--columns", choices=COLUMNS, nargs="*", default=COLUMNS,
                       help="what to measure besides the wall time (default: all)")
    group.add_argument("--side-repeats", type=positive, metavar="N",
                       help="for the columns other than mpi (default: a third of --repeats)")
    group.add_argument("--scalareplay", type=Path, metavar="PROGRAM", help="replays what the first --scalatrace wrote")


def plan_from(given: argparse.Namespace) -> Plan:
    columns = set(given.columns)
    if "scalareplay" in columns and not (given.scalareplay and given.scalatrace):
        print("Absent, and not measured: ScalaReplay (--scalareplay, with --scalatrace)")
        columns.remove("scalareplay")
    if "mpich" in columns and not MPICH.is_installed():
        print("Absent, and not measured: MPICH (mpicc.mpich and mpirun.mpich on PATH)")
        columns.remove("mpich")
    return Plan(columns, min(given.side_repeats or math.ceil(given.repeats / 3), given.repeats),
                next(iter(given.scalatrace), ""), given.scalareplay and given.scalareplay.absolute())


def report(bench: Bench, given: argparse.Namespace) -> None:
    if cores() < replay_programs.RANKS:
        print(f"Replay is not measured: it needs {replay_programs.RANKS} cores")
        return
    bench = bench.in_subfolder("replay")  # The NAS programs of other parts must not find its input files.
    bench.environment["OMP_NUM_THREADS"] = "1"
    plan = plan_from(given)
    platforms = [OPEN_MPI, MPICH] if "mpich" in plan.columns else [OPEN_MPI]
    rows = []
    for name in dict.fromkeys(name for names in given.programs for name in names):
        program = replay_programs.prepare(bench, name, given.nas, given.melt, platforms)
        if program:
            rows.append(Row(program, measure(bench, program, plan)))
            print(f"{program.title}: {rows[-1].cell('wall')}", file=sys.stderr, flush=True)
    if rows:
        print_rows(rows, plan)
        print_targets(rows, plan)
