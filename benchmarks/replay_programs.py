"""The programs whose replay is measured, each sized for about a second on 2 cores."""
import math
import shutil
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import workloads
from bench import PROJECT, Bench
from pmpi_timer import Platform, cores

RANKS = 2
LARGEST_SQUARE = 16  # The grids of class W have too few points for more.
NAS_CLASSES = {"bt": "W", "cg": "A", "ep": "A", "ft": "A", "is": "A", "lu": "W", "mg": "A", "sp": "W"}
LAMMPS_STEPS = 1000
UNEVEN = ["together", "opposite", "alternating", "independent", "one_slower", "drift", "outlier", "shared_outlier",
          "streaks"]
SYNCS = ["allreduce", "halo", "pipeline", "polling"]
TWO_MICROSECONDS = "2us"

APPLICATIONS = [*NAS_CLASSES, "lammps", "hpcc"]
NAMES = [*APPLICATIONS, *(f"{pattern}/{sync}" for sync in SYNCS for pattern in ["even", *UNEVEN]), TWO_MICROSECONDS]
USUAL = [*APPLICATIONS, *(f"{pattern}/allreduce" for pattern in UNEVEN), "independent/halo", "streaks/pipeline",
         "independent/polling", TWO_MICROSECONDS]


@dataclass
class Program:
    title: str
    ranks: int
    commands: dict[str, list[str]]  # By MPI library.
    is_application: bool = True
    calls_often: bool = False  # So often that timing each call would lengthen the run.


def matching(pattern: str) -> list[str]:
    return [name for name in NAMES if fnmatchcase(name, pattern.lower())]


def nas(bench: Bench, name: str, folder: Path | None) -> Program | None:
    binary = workloads.nas_binary(folder, name, NAS_CLASSES[name])
    if not binary:
        return None
    ranks = min(math.isqrt(cores()) ** 2, LARGEST_SQUARE) if name in ("bt", "sp") else RANKS
    inputs = {"inputbt.data": f"{150 * ranks}\n0.0008\n24 24 24\n",
              "inputsp.data": f"{130 * ranks}\n0.0015\n36 36 36\n",
              "inputlu.data": workloads.lu_input(200, 0.0015, 33), "mg.input": f"8\n256 256 256\n10\n{'0 ' * 8}\n"}
    for file, text in inputs.items():
        (bench.folder / file).write_text(text)
    return Program(f"NAS {name.upper()}", ranks, {"openmpi": [binary]})


def lammps(bench: Bench, melt: Path) -> Program | None:
    command = workloads.lammps(bench, melt, LAMMPS_STEPS).get(workloads.LAMMPS)
    return Program(workloads.LAMMPS, RANKS, {"openmpi": command}) if command else None


def hpcc(bench: Bench, order: int = 1500) -> Program | None:
    """Its latency and bandwidth tests fit their loops to the clock, so no two runs make quite the same calls."""
    if not shutil.which("hpcc"):
        print("Absent, and not measured: HPCC (hpcc on PATH)")
        return None
    block = 80
    heading = ["-", "-", "HPL.out", 8]
    problem = [1, order, 1, block, 0, 1, 1, RANKS, 16.0]  # One matrix, one block size, one grid of 1 by RANKS.
    factorisation = [1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8]
    no_further_transposes = ["-", 0, order, 0, block]
    lines = [*heading, *problem, *factorisation, *no_further_transposes]
    (bench.folder / "hpccinf.txt").write_text("".join(f"{line}\n" for line in lines))
    return Program("HPCC", RANKS, {"openmpi": ["hpcc"]}, calls_often=True)


def imbalance(bench: Bench, name: str, platforms: list[Platform]) -> Program:
    if name == TWO_MICROSECONDS:
        title, pattern, sync, steps, microseconds = "a call every 2 us", "even", "allreduce", 200_000, 2
    else:
        title, (pattern, sync) = name, name.split("/")
        steps, microseconds = (40_000, 10) if "outlier" in pattern else (2000, 100)
    commands = {}
    for platform in platforms:
        binary = bench.folder / f"imbalance-{platform.library}"
        if not binary.exists():
            bench.run(platform.compiler, "-O2", PROJECT / "tests" / "programs" / "imbalance.c", "-o", binary)
        commands[platform.library] = [str(binary), pattern, sync, str(steps), str(microseconds)]
    return Program(title, RANKS, commands, is_application=False, calls_often=sync == "polling" or microseconds <= 10)


def prepare(bench: Bench, name: str, nas_folder: Path | None, melt: Path, platforms: list[Platform]) -> Program | None:
    """Builds it or writes its input, or says that it is absent."""
    if name in NAS_CLASSES:
        return nas(bench, name, nas_folder)
    if name == "lammps":
        return lammps(bench, melt)
    return hpcc(bench) if name == "hpcc" else imbalance(bench, name, platforms)
