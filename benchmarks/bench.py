"""What the benchmarks share: running commands in a scratch folder, and printing tables."""
import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
TIMEOUT_STATUS = 124  # Of the timeout command.


class CommandFailed(Exception):
    def __init__(self, message: str, timed_out: bool = False) -> None:
        super().__init__(message)
        self.timed_out = timed_out


class Bench:
    def __init__(self, build: Path, folder: Path, repeats: int) -> None:
        self.build = build
        self.programs = build / "benchmarks"
        self.folder = folder
        self.results = folder / "results"
        self.folded = self.results / "trace.tfold"
        self.repeats = repeats
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith("TRACEFOLD_")}
        self.environment.update(PATH=f"{build / 'bin'}:{os.environ['PATH']}", TRACEFOLD_THROTTLE="off",
                                OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
                                OMPI_MCA_oob_tcp_if_include="lo")  # As an option, Open MPI 5 would refuse it.

    def in_subfolder(self, name: str) -> "Bench":
        (self.folder / name).mkdir(exist_ok=True)
        return Bench(self.build, self.folder / name, self.repeats)

    def run(self, *command: object, **variables: str) -> str:
        words = [str(word) for word in command]
        result = subprocess.run(words, cwd=self.folder, env=self.environment | variables, text=True,
                                stdin=subprocess.DEVNULL, capture_output=True)
        if result.returncode != 0:
            raise CommandFailed(f"{' '.join(words)} failed:\n{result.stderr}", result.returncode == TIMEOUT_STATUS)
        return result.stdout

    def record(self, *command: object, mode: str, timing: str = "histogram") -> str:
        """The files go to `results`, which must not exist."""
        return self.run(*command, TRACEFOLD_MODE=mode, TRACEFOLD_TIMING=timing, TRACEFOLD_DIR=str(self.results))

    def info(self, file: Path) -> Any:
        return json.loads(self.run("tracefold", "info", file, "--json"))

    def clear_results(self) -> None:
        shutil.rmtree(self.results, ignore_errors=True)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def launcher(ranks: int) -> list[str]:
    """Open MPI's."""
    crowded = ["--oversubscribe", "--mca", "mpi_yield_when_idle", "1"] if ranks > (os.cpu_count() or 1) else []
    return ["mpirun", *crowded, "-n", str(ranks)]


def print_target(target: str, missed_by: Sequence[str]) -> None:
    print(f"Target: {target}: {'MISSED by ' + ', '.join(missed_by) if missed_by else 'met'}", flush=True)


def print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    print(f"\n{title}")
    for first, *others in rows:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]).rstrip(), flush=True)
