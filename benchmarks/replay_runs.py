"""One program's runs, recordings and replays, interleaved because a machine's speed wanders."""
import json
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import scalareplay
from bench import Bench, CommandFailed
from pmpi_timer import MPICH, OPEN_MPI, TCP, Platform, Times, run_timed
from replay_programs import Program

COLUMNS = ["mpi", "averages", "independent", "exact", "scalareplay", "tcp", "mpich"]
EVERY_FIGURE = "every figure"


@dataclass
class Plan:
    columns: set[str]
    side_repeats: int  # For all columns but the wall time and the MPI time.
    scalatrace: str
    scalareplay: Path | None


@dataclass
class Samples:
    """A value for each repeat. Errors are shares of the untraced wall time."""
    untraced: list[float] = field(default_factory=list)
    errors: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    mpi_errors: list[list[float]] = field(default_factory=list)  # And for each rank.
    failures: dict[str, str] = field(default_factory=dict)

    def failure(self, figure: str) -> str | None:
        return self.failures.get(figure) or self.failures.get(EVERY_FIGURE)


Steps = dict[str, Callable[[], None]]


class Repeat:
    """Adds one value to each of its columns. Steps are named after the figure that needs them."""

    def __init__(self, bench: Bench, program: Program, plan: Plan, samples: Samples) -> None:
        self.bench, self.program, self.plan, self.samples = bench, program, plan, samples
        self.untraced: dict[tuple[Platform, bool], Times] = {}
        self.scalatrace = Path()
        # Where timing each call is cheap, one pair of runs gives both the wall time and the MPI time.
        self.wall_only = program.calls_often or "mpi" not in plan.columns

    def run(self, columns: set[str], backwards: bool) -> None:
        originals = self.originals(columns)
        for figure, step in [*(reversed(originals) if backwards else originals), *self.replays(columns).items()]:
            if self.samples.failure(figure):
                continue
            try:
                step()
            except CommandFailed as failure:
                self.samples.failures[figure] = "timed out" if failure.timed_out else "failed"
                print(f"{self.program.title}, {figure}:", *str(failure).splitlines()[:4], sep="\n  ", file=sys.stderr)

    def originals(self, columns: set[str]) -> list[tuple[str, Callable[[], None]]]:
        """A replay keeps the speed that the machine had while recording. So each untraced run stays close to the
        recording that it is compared with."""
        steps: list[tuple[str, Callable[[], None]]] = []
        if "scalareplay" in columns:
            steps.append(("scalareplay", self.record_with_scalatrace))
        if "exact" in columns:
            steps.append(("exact", partial(self.record, OPEN_MPI, "exact")))
        steps += [(EVERY_FIGURE, partial(self.run_untraced, OPEN_MPI, self.wall_only)),
                  (EVERY_FIGURE, partial(self.record, OPEN_MPI, "histogram"))]
        if "mpi" in columns and self.wall_only:
            steps.append(("mpi", partial(self.run_untraced, OPEN_MPI, False)))
        if "tcp" in columns:
            steps.append(("tcp", partial(self.run_untraced, TCP, self.wall_only)))
        if "mpich" in columns:
            steps += [("to mpich", partial(self.run_untraced, MPICH, self.wall_only)),
                      ("from mpich", partial(self.record, MPICH, "histogram"))]
        return steps

    def replays(self, columns: set[str]) -> Steps:
        steps: Steps = {"wall": self.compare_main}
        if "mpi" in columns and self.wall_only:
            steps["mpi"] = lambda: self.add_mpi_errors(self.replay(OPEN_MPI, self.trace(), False))
        for draws in ("averages", "independent"):
            if draws in columns:
                steps[draws] = partial(self.compare, draws, OPEN_MPI, self.trace(), "--draws", draws)
        if "exact" in columns:
            steps["exact"] = partial(self.compare, "exact", OPEN_MPI, self.trace(timing="exact"))
        if "scalareplay" in columns:
            steps["scalareplay"] = self.compare_scalareplay
        if "tcp" in columns:
            steps["tcp"] = partial(self.compare, "tcp", TCP, self.trace())
        if "mpich" in columns:
            steps["to mpich"] = partial(self.compare, "to mpich", MPICH, self.trace())
            steps["from mpich"] = partial(self.compare, "from mpich", OPEN_MPI, self.trace(MPICH))
        return steps

    def trace(self, platform: Platform = OPEN_MPI, timing: str = "histogram") -> Path:
        return self.bench.folder / f"{platform.library}-{timing}.tfold"

    def run_untraced(self, platform: Platform, wall_only: bool) -> None:
        command = self.program.commands[platform.library]
        self.untraced[platform, wall_only] = run_timed(self.bench, platform, self.program.ranks, command, wall_only)

    def record(self, platform: Platform, timing: str) -> None:
        self.bench.clear_results()
        self.bench.record(*platform.launch(self.program.ranks), "tracefold", "run",
                          *self.program.commands[platform.library], mode="folded", timing=timing)
        if not self.bench.folded.exists():
            raise CommandFailed(f"the recording has no {self.bench.folded.name}")
        shutil.move(self.bench.folded, self.trace(platform, timing))

    def record_with_scalatrace(self) -> None:
        self.scalatrace = scalareplay.record(self.bench, self.plan.scalatrace, self.program.ranks,
                                             self.program.commands[OPEN_MPI.library])

    def replay(self, platform: Platform, trace: Path, wall_only: bool, *options: str) -> Times:
        command = ["tracefold", "replay", str(trace), "--json", *options]
        return run_timed(self.bench, platform, self.program.ranks, command, wall_only)

    def compare_main(self) -> None:
        self.samples.untraced.append(self.untraced[OPEN_MPI, self.wall_only].wall)
        times = self.replay(OPEN_MPI, self.trace(), self.wall_only)
        self.add_errors("wall", OPEN_MPI, times)
        if not self.wall_only:
            self.add_mpi_errors(times)

    def compare(self, figure: str, platform: Platform, trace: Path, *options: str) -> None:
        self.add_errors(figure, platform, self.replay(platform, trace, self.wall_only, *options))

    def compare_scalareplay(self) -> None:
        assert self.plan.scalareplay
        seconds = scalareplay.replay(self.bench, self.plan.scalareplay, self.program.ranks, self.scalatrace)
        self.samples.errors["scalareplay"].append(seconds / self.untraced[OPEN_MPI, self.wall_only].wall - 1)

    def add_errors(self, figure: str, platform: Platform, replayed: Times) -> None:
        self.samples.errors[figure].append(replayed.wall / self.untraced[platform, self.wall_only].wall - 1)
        self.samples.errors[f"{figure}, own"].append(json.loads(replayed.output)["error"])

    def add_mpi_errors(self, replayed: Times) -> None:
        untraced = self.untraced[OPEN_MPI, False]
        self.samples.mpi_errors.append([(after - before) / untraced.wall
                                        for before, after in zip(untraced.in_mpi, replayed.in_mpi)])


def measure(bench: Bench, program: Program, plan: Plan) -> Samples:
    samples = Samples()
    columns = plan.columns if MPICH.library in program.commands else plan.columns - {"mpich"}
    for index in range(bench.repeats):
        wanted = columns if index < plan.side_repeats else columns & {"mpi"}
        Repeat(bench, program, plan, samples).run(wanted, backwards=index % 2 == 1)
    return samples
