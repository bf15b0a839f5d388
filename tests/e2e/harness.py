"""Builds and runs programs with the Tracefold in $BUILD_DIR, as a user would."""
import json
import os
import signal
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = PROJECT / "tests" / "programs"
BUILD = Path(os.environ.get("BUILD_DIR", PROJECT / "build")).resolve()
BUILD_SANITIZER = os.environ.get("BUILD_SANITIZER", "")
MPI_LIBRARIES = ["openmpi", "mpich"]
ALL_MODES = "profile,trace,folded"
RESULT_FILES = ["profile.cubex", "traces.otf2", "trace.tfold"]
TIME_LIMIT = int(os.environ.get("TIME_LIMIT", 300))
# The MPI libraries are not built for the sanitizers, and keep memory until the end.
SANITIZER_OPTIONS = {"TSAN_OPTIONS": "ignore_noninstrumented_modules=1 detect_deadlocks=0",
                     "ASAN_OPTIONS": "detect_leaks=0", "UCX_MEM_EVENTS": "no", "UCX_HANDLE_ERRORS": "none"}


def launcher(mpi, ranks):
    if mpi == "mpich":
        return ["mpirun.mpich", "-n", ranks]
    return ["mpirun.openmpi", "--oversubscribe", "--mca", "mpi_yield_when_idle", "1", "--mca", "pml", "ob1",
            "--mca", "btl", "self,vader", "-n", ranks]


def line_of(source, text):
    return next(number for number, line in enumerate((PROGRAMS / source).read_text().splitlines(), 1)
                if text in line)


def messages_in(result):
    return [line for line in result.stderr.splitlines() if line.startswith("tracefold:")]


class Workshop:
    """A folder to work in. Keyword arguments such as mode="trace" become TRACEFOLD_* variables."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith("TRACEFOLD_")}
        self.environment.update(SANITIZER_OPTIONS, PATH=f"{BUILD / 'bin'}:{os.environ['PATH']}",
                                TRACEFOLD_THROTTLE="off",  # Most tests count every call.
                                UCX_TLS="self,sm", OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
        # As an option, this stops Open MPI 5. That ignores the variable, and keeps to loopback on one host anyway.
        self.environment["OMPI_MCA_oob_tcp_if_include"] = "lo"

    def __truediv__(self, name):
        return self.folder / name

    def start(self, *command, **settings):
        environment = self.environment | {f"TRACEFOLD_{name.upper()}": str(value)
                                          for name, value in settings.items()}
        return subprocess.Popen([str(word) for word in command], cwd=self.folder, env=environment,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                errors="replace", start_new_session=True)

    def finish(self, process, status=0):
        with process:
            try:
                stdout, stderr = process.communicate(timeout=TIME_LIMIT)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGTERM)
                raise
        assert status in (None, process.returncode), f"{process.args}: {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *command, status=0, **settings):
        return self.finish(self.start(*command, **settings), status)

    def build(self, compiler, source, *options, wrapped=True, underlying="gcc", suffix=""):
        """`underlying` is what an MPI compiler is to run: gcc or clang."""
        program = self.folder / f"{Path(source).stem}-{compiler}{'' if wrapped else '-plain'}{suffix}"
        wrapper = ["tracefold"] if wrapped else []
        if underlying == "clang":
            wrapper = ["env", "OMPI_CC=clang", "MPICH_CC=clang", "OMPI_CXX=clang++", "MPICH_CXX=clang++", *wrapper]
        if BUILD_SANITIZER and "-shared" not in options:
            options += (f"-fsanitize={BUILD_SANITIZER}",)
        self.run(*wrapper, compiler, "-O2", PROGRAMS / source, "-o", program, *options)
        return program

    def json(self, command, run):
        return json.loads(self.run("tracefold", command, run, "--json").stdout)

    def regions(self, run):
        return {region["name"]: region for region in self.json("report", run)["regions"]}

    def events(self, run, *options):
        output = self.run("tracefold", "dump", run, *options).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    def call_paths(self, run):
        """Visits by call path below the program, such as "main/solve"."""
        visits, stack = {}, []
        for event in self.events(run):
            if event["event"] == "enter":
                stack.append(event["region"])
                path = "/".join(stack[1:])
                visits[path] = visits.get(path, 0) + 1
            elif event["event"] == "leave":
                stack.pop()
        del visits[""]
        return visits

    def run_counted(self, mpi, ranks, *command, **settings):
        """Runs under the independent PMPI counter; returns the result and the counts by rank and function."""
        counter = self.folder / f"pmpi_counter-mpicc.{mpi}-plain"
        if not counter.exists():
            self.build(f"mpicc.{mpi}", "pmpi_counter.c", "-shared", "-fPIC", wrapped=False)
        result = self.run(*launcher(mpi, ranks), "env", f"LD_PRELOAD={counter}", "PMPI_COUNTS=counts",
                          *command, **settings)
        counts = {}
        for rank in range(ranks):
            file = self.folder / f"counts.{rank}"
            for name, *figures in map(str.split, file.read_text().splitlines()):
                counts[rank, name] = dict(zip(["calls", "bytes", "digest"], map(int, figures)))
            file.unlink()
        return result, counts
