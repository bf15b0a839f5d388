"""Starts MPI programs with a core for each rank, and times them with pmpi_timer.c."""
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from bench import PROJECT, Bench, CommandFailed

LIMIT_SECONDS = 120


@dataclass(frozen=True)
class Platform:
    """An MPI library and its transport."""
    library: str
    compiler: str
    launcher: str

    def is_installed(self) -> bool:
        return all(shutil.which(program) for program in (self.compiler, self.launcher.split()[0]))

    def launch(self, ranks: int, limit: int = LIMIT_SECONDS) -> list[str]:
        return ["timeout", "--kill-after=5", str(limit), *self.launcher.split(), "-n", str(ranks)]


MPIRUN = "mpirun --bind-to core --mca pml ob1"
OPEN_MPI = Platform("openmpi", "mpicc", f"{MPIRUN} --mca btl self,vader")
TCP = Platform("openmpi", "mpicc", f"{MPIRUN} --mca btl self,tcp --mca btl_tcp_if_include lo")
MPICH = Platform("mpich", "mpicc.mpich", "mpirun.mpich -bind-to core -genv UCX_TLS self,sm")


@dataclass
class Times:
    wall: float  # Of the slowest rank.
    in_mpi: list[float]  # Of each rank; zeros from the wall-only timer.
    output: str


def cores() -> int:
    """The hardware threads of one core count once."""
    siblings = [Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
                for cpu in os.sched_getaffinity(0)]
    return len({file.read_text() if file.exists() else file for file in siblings})


def built_timer(bench: Bench, platform: Platform, wall_only: bool) -> Path:
    timer = bench.folder / f"{'wall' if wall_only else 'mpi'}-timer-{platform.library}.so"
    if not timer.exists():
        bench.run(platform.compiler, "-O2", "-shared", "-fPIC", *(["-DWALL_ONLY"] if wall_only else []),
                  PROJECT / "benchmarks" / "pmpi_timer.c", "-o", timer)
    return timer


def run_timed(bench: Bench, platform: Platform, ranks: int, command: list[str], wall_only: bool) -> Times:
    files = [bench.folder / f"times.{rank}" for rank in range(ranks)]
    for file in files:
        file.unlink(missing_ok=True)
    output = bench.run(*platform.launch(ranks), "env", f"LD_PRELOAD={built_timer(bench, platform, wall_only)}",
                       f"PMPI_TIMES={bench.folder / 'times'}", *command)
    if not all(file.exists() for file in files):
        raise CommandFailed(f"{' '.join(command)} did not reach MPI_Finalize")
    rows = [[float(word) for word in file.read_text().split()] for file in files]
    return Times(max(wall for wall, _ in rows), [in_mpi for _, in_mpi in rows], output)
