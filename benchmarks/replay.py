"""The replay error of whole programs, on 2 ranks so that each can have a core."""
import json
from pathlib import Path
from statistics import median

import workloads
from bench import Bench, launcher, print_table

LAUNCH = launcher(2)


def measure_replay(bench: Bench, command: list[str]) -> list[str]:
    """Each repeat is a new recording and its replay."""
    recorded: list[float] = []
    errors: list[float] = []
    mpi_errors: list[float] = []
    for _ in range(bench.repeats):
        bench.record(*LAUNCH, "tracefold", "run", *command, mode="folded")
        verdict = json.loads(bench.run(*LAUNCH, "tracefold", "replay", bench.results, "--json"))
        bench.clear_results()
        before, after = verdict["recorded"], verdict["replayed"]
        recorded.append(before["seconds"])
        errors.append(verdict["error"])
        mpi_errors.append((after["mpi_seconds"] - before["mpi_seconds"]) / verdict["ranks"] / before["seconds"])
    return [f"{median(recorded):.2f}", f"{(max(recorded) - min(recorded)) / median(recorded):.1%}",
            f"{median(errors):+.1%}", f"{max(errors, key=abs):+.1%}", f"{median(mpi_errors):+.1%}"]


def report(bench: Bench, melt: Path) -> None:
    programs = workloads.heat(bench, 10_000) | workloads.lammps(bench, melt)
    rows = [["", "recorded s", "its spread", "wall error", "worst", "MPI time error, of wall"]]
    rows += [[name, *measure_replay(bench, command)] for name, command in programs.items()]
    print_table("Replay from histograms against its recording, on 2 ranks", rows)
