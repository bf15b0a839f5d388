"""File sizes and replay error for whole programs, on 2 ranks so that each can have a core."""
import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench import PROJECT, Bench, print_table

LAUNCH = ["mpirun", "-n", "2"]
LAMMPS_STEPS = 2500
LAMMPS = f"LAMMPS melt, {LAMMPS_STEPS:,} steps"
LAMMPS_TARGET = 100


@dataclass
class Sizes:
    events: int
    otf2: int
    otf2_zstd: int
    folded: int
    folded_exact: int


def commands(bench: Bench, melt: Path) -> dict[str, list[str]]:
    bench.run("tracefold", "mpicc", "-O2", PROJECT / "examples" / "heat.c", "-o", "heat")
    found = {"heat, 10,000 steps": ["./heat", "10000"]}
    if shutil.which("lmp") and melt.is_file():
        longer = re.sub(r"(?m)^run\s+\d+", f"run {LAMMPS_STEPS}", melt.read_text())
        (bench.folder / "in.melt").write_text(longer)
        found[LAMMPS] = ["tracefold", "run", "lmp", "-in", "in.melt", "-log", "none"]
    return found


def measure_sizes(bench: Bench, command: list[str]) -> Sizes:
    folded = bench.results / "trace.tfold"
    bench.record(*LAUNCH, *command, mode="trace,folded")
    events = json.loads(bench.run("tracefold", "info", folded, "--json"))["events"]
    otf2 = b"".join(path.read_bytes() for path in sorted(bench.results.glob("traces.*"))
                    + sorted(bench.results.glob("traces/*")))
    (bench.folder / "otf2").write_bytes(otf2)
    bench.run("zstd", "-19", "-f", "otf2")
    histogram_size = folded.stat().st_size
    bench.clear_results()
    bench.record(*LAUNCH, *command, mode="folded", timing="exact")
    sizes = Sizes(events, len(otf2), (bench.folder / "otf2.zst").stat().st_size, histogram_size,
                  folded.stat().st_size)
    bench.clear_results()
    return sizes


def measure_replay(bench: Bench, command: list[str]) -> list[str]:
    """Each repeat is a new recording and its replay."""
    recorded: list[float] = []
    errors: list[float] = []
    mpi_errors: list[float] = []
    for _ in range(bench.repeats):
        bench.record(*LAUNCH, *command, mode="folded")
        verdict = json.loads(bench.run(*LAUNCH, "tracefold", "replay", bench.results, "--json"))
        bench.clear_results()
        before, after = verdict["recorded"], verdict["replayed"]
        recorded.append(before["seconds"])
        errors.append(verdict["error"])
        mpi_errors.append((after["mpi_seconds"] - before["mpi_seconds"]) / verdict["ranks"] / before["seconds"])
    return [f"{median(recorded):.2f}", f"{(max(recorded) - min(recorded)) / median(recorded):.1%}",
            f"{median(errors):+.1%}", f"{max(errors, key=abs):+.1%}", f"{median(mpi_errors):+.1%}"]


def report(bench: Bench, melt: Path) -> None:
    missing = [name for name in ("mpicc", "mpirun", "zstd") if not shutil.which(name)]
    if missing:
        print(f"\nAbsent, so sizes and replay are not measured: {', '.join(missing)}")
        return
    programs = commands(bench, melt)
    sizes = {name: measure_sizes(bench, command) for name, command in programs.items()}
    rows = [["", "events", "OTF2", "OTF2 + zstd -19", "trace.tfold", "OTF2 / tfold", "zstd / tfold", "exact tfold"]]
    for name, size in sizes.items():
        figures = (size.events, size.otf2, size.otf2_zstd, size.folded, size.otf2 / size.folded,
                   size.otf2_zstd / size.folded, size.folded_exact)
        rows.append([name, *(f"{figure:,.0f}" for figure in figures)])
    print_table("Bytes, on 2 ranks (one run each)", rows)
    if LAMMPS in sizes:
        met = sizes[LAMMPS].otf2 >= LAMMPS_TARGET * sizes[LAMMPS].folded
        print(f"Target: LAMMPS at least {LAMMPS_TARGET} times smaller than OTF2: {'met' if met else 'MISSED'}")
    else:
        print("Absent, and not measured: LAMMPS (lmp on PATH, and --melt)")

    rows = [["", "recorded s", "its spread", "wall error", "worst", "MPI time error, of wall"]]
    rows += [[name, *measure_replay(bench, command)] for name, command in programs.items()]
    print_table("Replay from histograms against its recording, on 2 ranks", rows)
