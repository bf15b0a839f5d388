"""The whole programs whose slowdown is measured. The MPI ones are sized for about 2 s on 2 cores."""
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import replay_programs
import workloads
from bench import PROJECT
from overhead.study import COMPILER_TITLES, CXX_OF, Study
from pmpi_timer import OPEN_MPI

RANKS = 2
NAS_CLASSES = dict.fromkeys(workloads.NAS, "A") | {"is": "B"}
NAS_INPUTS = {"bt": ("inputbt.data", "7\n0.0008\n64 64 64\n0 0\n0 0\n"),
              "sp": ("inputsp.data", "22\n0.0015\n64 64 64\n"),
              "lu": ("inputlu.data", workloads.lu_input(30, 2.0, 64)),
              "mg": ("mg.input", f"8\n256 256 256\n12\n{'0 ' * 8}\n")}
LAMMPS_STEPS = 1500
HPCC_ORDER = 1500


@dataclass
class Application:
    title: str
    commands: dict[str, list[str]]  # By family of tools. With none for Tracefold, it is preloaded.
    ranks: int = 0  # Or 0 without MPI.
    inputs: list[Path] = field(default_factory=list)

    def launcher(self) -> list[str]:
        """Two cores need not be equally fast, so every run gets the same ones."""
        if self.ranks:
            return [*OPEN_MPI.launcher.split(), "-n", str(self.ranks)]
        return ["taskset", "-c", str(max(os.sched_getaffinity(0)))]


def nas(study: Study, name: str) -> Application | None:
    file = f"{name}.{NAS_CLASSES[name]}.x"
    folders = {"plain": study.given.nas_plain, "tracefold": study.given.nas_wrapped}
    if not all(folder and (folder / file).is_file() for folder in folders.values()):
        study.table.absent(f"{file} (in --nas-plain and in --nas-wrapped)")
        return None
    inputs = []
    if name in NAS_INPUTS:
        inputs.append(study.bench.folder / NAS_INPUTS[name][0])
        inputs[0].write_text(NAS_INPUTS[name][1])
    needs_square = name in ("bt", "sp")
    return Application(f"NAS {name.upper()}{', 1 rank' if needs_square else ''}",
                       {family: [str(folder.resolve() / file)] for family, folder in folders.items()},
                       1 if needs_square else RANKS, inputs)


def lammps(study: Study) -> Application | None:
    if not shutil.which("lmp") or not study.given.melt.is_file():
        study.table.absent("LAMMPS (lmp on PATH, and --melt)")
        return None
    command = workloads.lammps(study.bench, study.given.melt, LAMMPS_STEPS)[workloads.LAMMPS]
    return Application(workloads.LAMMPS, {"plain": command}, RANKS, [study.bench.folder / "in.melt"])


def hpcc(study: Study) -> Application | None:
    if not shutil.which("hpcc"):
        study.table.absent("HPCC (hpcc on PATH)")
        return None
    replay_programs.hpcc(study.bench, HPCC_ORDER)
    return Application("HPCC", {"plain": ["hpcc"]}, RANKS, [study.bench.folder / "hpccinf.txt"])


def real_programs(study: Study) -> list[Application]:
    chosen = {name for names in study.given.programs for name in names}
    found = [nas(study, name) if name in NAS_CLASSES else lammps(study) if name == "lammps" else hpcc(study)
             for name in replay_programs.APPLICATIONS if name in chosen]
    return [application for application in found if application]


def stl_programs(study: Study) -> list[Application]:
    applications = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = []
        for source in sorted((PROJECT / "benchmarks" / "stl").glob("*.cpp")):
            for compiler in study.compilers:
                families = ["plain", "tracefold", *(["scorep"] if study.score_p and compiler == "gcc" else [])]
                binaries = {family: f"{study.bench.folder / source.stem}-{family}-{compiler}" for family in families}
                builds += [pool.submit(study.compile, family, CXX_OF[compiler], "-std=c++20", source, "-o", binary)
                           for family, binary in binaries.items()]
                applications.append(Application(f"STL {source.stem}, {COMPILER_TITLES[compiler]}",
                                                {family: [binary] for family, binary in binaries.items()}))
        for build in builds:
            build.result()
    return applications
