"""The programs that the benchmarks run. Each function gives commands by name, and says what is absent."""
import re
import shutil
from pathlib import Path

from bench import PROJECT, Bench

NAS = ["bt", "cg", "ep", "ft", "is", "lu", "mg", "sp"]
PATTERNS = {"ring": "ring", "halo2": "2-D halo", "walls2": "2-D halo, walls", "skipping2": "2-D halo, walls skipped",
            "halo3": "3-D halo", "walls3": "3-D halo, walls", "skipping3": "3-D halo, walls skipped",
            "butterfly": "butterfly", "transpose": "transpose", "pairwise": "pairwise exchange",
            "everyone": "each to all others", "rows": "row and column communicators"}
LAMMPS = "LAMMPS melt"
LAMMPS_STEPS = 2500
Commands = dict[str, list[str]]


def heat(bench: Bench, steps: int) -> Commands:
    bench.run("tracefold", "mpicc", "-O2", PROJECT / "examples" / "heat.c", "-o", "heat")
    return {"heat": ["./heat", str(steps)]}


def patterns(bench: Bench, steps: int) -> Commands:
    bench.run("tracefold", "mpicc", "-O2", PROJECT / "tests" / "programs" / "patterns.c", "-o", "patterns")
    return {title: ["./patterns", name, str(steps)] for name, title in PATTERNS.items()}


def lammps(bench: Bench, melt: Path, steps: int = LAMMPS_STEPS) -> Commands:
    if not shutil.which("lmp") or not melt.is_file():
        print("Absent, and not measured: LAMMPS (lmp on PATH, and --melt)")
        return {}
    (bench.folder / "in.melt").write_text(re.sub(r"(?m)^run\s+\d+", f"run {steps}", melt.read_text()))
    return {LAMMPS: ["lmp", "-in", "in.melt", "-log", "none"]}


def nas_binary(folder: Path | None, name: str, problem: str) -> str | None:
    """`problem` is the class, such as W."""
    binary = shutil.which(f"{name}.{problem}.x", path=folder.resolve() if folder else None)
    if not binary:
        print(f"Absent, and not measured: {name}.{problem}.x (on PATH, or in --nas)")
    return binary


def nas(folder: Path | None, problem: str) -> Commands:
    return {f"NAS {name.upper()}": [binary] for name in NAS if (binary := nas_binary(folder, name, problem))}


def lu_input(steps: int, time_step: float, points: int) -> str:
    rows = [f"1 {steps}", str(steps), str(time_step), "1.2", "1e-8 " * 5, f"{points} " * 3]
    return "".join(f"c\nc\n{row}\n" for row in rows)


def shorten_nas_class_a(bench: Bench, steps: int) -> list[Path]:
    """BT, SP and LU read their steps from these files, which the caller removes again."""
    inputs = {"inputbt.data": f"{steps}\n0.0008\n64 64 64\n0 0\n0 0\n", "inputsp.data": f"{steps}\n0.0015\n64 64 64\n",
              "inputlu.data": lu_input(steps, 2.0, 64)}
    for name, text in inputs.items():
        (bench.folder / name).write_text(text)
    return [bench.folder / name for name in inputs]
