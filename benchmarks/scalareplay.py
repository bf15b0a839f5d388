"""Records a program with ScalaTrace, and replays that with ScalaReplay."""
import re
import shutil
from pathlib import Path

from bench import Bench, CommandFailed
from pmpi_timer import OPEN_MPI

LIMIT_SECONDS = 30


def record(bench: Bench, preload: str, ranks: int, command: list[str]) -> Path:
    """Gives the trace, relative to the bench's folder, which is how ScalaReplay takes it."""
    folder = Path(f"trace_{ranks}")
    shutil.rmtree(bench.folder / folder, ignore_errors=True)
    bench.run(*OPEN_MPI.launch(ranks, LIMIT_SECONDS), "env", f"LD_PRELOAD={preload}", *command)
    return folder / "0"


def replay(bench: Bench, program: Path, ranks: int, trace: Path) -> float:
    """Seconds by its own clock. A PMPI timer would also charge it for reading the trace after MPI_Init."""
    output = bench.run(*OPEN_MPI.launch(ranks, LIMIT_SECONDS), program, trace)
    found = re.search(r"Execution time: (\d+)\.(\d+)", output)
    if not found:  # It also exits with status 0 when it gives up.
        raise CommandFailed(f"{program} did not finish its replay")
    seconds, microseconds = map(int, found.groups())  # Without leading zeros, so not a decimal fraction.
    return seconds + microseconds / 1e6
