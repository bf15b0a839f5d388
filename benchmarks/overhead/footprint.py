"""What recording takes besides the time of each event: start and finish, memory, and pauses."""
import shutil
from pathlib import Path

from overhead.pairs import TITLES
from overhead.study import LIMIT, SOURCES, UNTHROTTLED, Study, timed, working
from overhead.table import CONTROL, Row
from overhead.tools import MODES, OURS, PLAIN, PLAIN_AGAIN, Tool
from pmpi_timer import OPEN_MPI, cores

SHORT_RUN, LONG_RUN, WATCHED_RUN = 250_000, 5_000_000, 1_000_000
PLAIN_WATCH_SECONDS = 0.1  # About as long as a recorded run, so that it meets as many of the machine's own gaps.


def small_binary(study: Study, tool: Tool, has_mpi: bool) -> Path:
    binary = study.bench.folder / f"small_run-{tool.family}{'-mpi' if has_mpi else ''}"
    if not binary.exists():
        compiler = ["mpicc", "-DWITH_MPI"] if has_mpi else [study.compilers[0]]
        study.compile(tool.family, compiler[0], *compiler[1:], SOURCES / "small_run.c", "-o", binary)
    return binary


def measure_small_run(study: Study, title: str, has_mpi: bool, seconds: float) -> Row:
    row = study.table.row(title, "ms added", "+.0f", "{:.0f} ms")
    candidates = [PLAIN, PLAIN_AGAIN, *MODES, *(study.score_p if study.compilers[0] == "gcc" else [])]
    for _ in study.rounds(seconds):
        times = {}
        for tool in study.shuffled(working(candidates, row)):
            with study.attempt(tool, row) as bench:
                command = tool.command([small_binary(study, tool, has_mpi)])
                times[tool.name] = 1e3 * timed(bench, [*(OPEN_MPI.launch(2) if has_mpi else LIMIT), *command])[0]
        row.baseline.append(times.pop(PLAIN.name))
        for name, milliseconds in times.items():
            row.add(name, milliseconds - row.baseline[-1])
    return row


def measure_start(study: Study, seconds: float) -> None:
    rows = [measure_small_run(study, "Start and finish, without MPI", False, 0.15 * seconds)]
    if OPEN_MPI.is_installed() and cores() >= 2:
        rows.append(measure_small_run(study, "Start and finish, 2 ranks", True, 0.85 * seconds))
    else:
        study.table.absent("Open MPI and a second core, for start and finish on 2 ranks")
    study.table.at_most("start and finish add under 50 ms to a small run", rows, OURS, 50)


def gaps_command(study: Study, tool: Tool, workload: str, calls: int, least_seconds: float = 0) -> list[str]:
    archive = study.archive("gaps")
    assert archive
    binary = study.with_workloads(archive, tool.family, study.compilers[0], "-DWATCHED")
    return tool.command([binary, workload, calls, least_seconds], UNTHROTTLED)


def measure_memory(study: Study, seconds: float) -> None:
    """One run each, since peak memory hardly varies. GNU time measures, because a child of this process would
    start with this process's peak."""
    if not shutil.which("time"):
        study.table.absent("peak memory (GNU time on PATH)")
        return
    rows = []
    for workload, title in TITLES.items():
        for calls in (SHORT_RUN, LONG_RUN):
            row = study.table.row(f"Peak memory, {title}, {calls / 1e6:g} million calls", "MiB added", "+.1f",
                                  "{:.1f} MiB")
            rows.append(row)
            for tool in [PLAIN, *MODES]:
                with study.attempt(tool, row) as bench:
                    bench.run(*LIMIT, "time", "-f", "%M", "-o", "peak", *gaps_command(study, tool, workload, calls))
                    peak = int((bench.folder / "peak").read_text()) / 2**10
                    if tool is PLAIN:
                        row.baseline.append(peak)
                    else:
                        row.add(tool.name, peak - row.baseline[0])
    study.table.at_most("a thread takes under 16 MiB, whatever the length of the run", rows, OURS, 16)


def measure_pauses(study: Study, seconds: float) -> None:
    rows = {workload: study.table.row(f"Longest pause, {title}", "ms", ".2f") for workload, title in TITLES.items()}
    for _ in study.rounds(seconds):
        for workload, row in rows.items():
            for tool in study.shuffled(working([PLAIN_AGAIN, *MODES], row)):
                with study.attempt(tool, row) as bench:
                    least_seconds = PLAIN_WATCH_SECONDS if tool.name == CONTROL else 0
                    output = bench.run(*LIMIT, *gaps_command(study, tool, workload, WATCHED_RUN, least_seconds))
                    row.add(tool.name, 1e3 * float(output.split()[0]))
    study.table.at_most("no drain pauses a thread for over 1 ms", list(rows.values()), OURS, 1)
