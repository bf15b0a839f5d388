"""What a tool adds to one MPI call, and to a ping-pong."""
from pathlib import Path

from overhead.pairs import FLOOR
from overhead.study import Study, Total, require_visits, totals, working
from overhead.table import Row
from overhead.tools import EZTRACE, MODES, MPIP, OURS, PILGRIM, SCORE_P, Tool
from pmpi_timer import OPEN_MPI, cores

CALLS = {"rank": "`MPI_Comm_rank`", "poll": "`MPI_Test` that fails", "exchange": "`Irecv`, `Isend`, `Waitall` to self",
         "allreduce": "`MPI_Allreduce` on 1 rank"}
CROWD = 4000
CALLS_A_TURN, TRIPS_A_TURN = 6000, 10_000
# A look-up that is linear or logarithmic in the crowd adds more than this, in floors. A hash table's cache misses
# add less.
GROWTH_ALLOWED = 0.25


def binary_for(study: Study, tool: Tool) -> Path:
    """Without function hooks. Only Score-P has to be linked in."""
    wrapper = ["scorep", "--nocompiler", "--nomemory", "--mpp=mpi"] if tool.family == "scorep" else []
    binary = study.bench.folder / f"mpi_calls{'-scorep' if wrapper else ''}"
    if not binary.exists():
        # Score-P leaves a command alone unless it names an object file.
        study.bench.run("ld", "-r", "--whole-archive", study.archive("mpi_calls"), "-o", "mpi_calls.o")
        study.bench.run(*wrapper, "mpicxx", "mpi_calls.o", "-lbenchmark", "-o", binary)
    return binary


def command(study: Study, tool: Tool, ranks: int, *arguments: object) -> list[str]:
    return [*OPEN_MPI.launch(ranks), *tool.command([binary_for(study, tool), *arguments], preload=True)]


def added_floors(times: dict[str, Total], call: str) -> float:
    return (times[f"{call}_seen"].each - times[f"{call}_unseen"].each) / times["floor"].typical


def time_calls(study: Study, tool: Tool, crowd: int, rows: dict[str, Row], is_first: bool) -> None:
    with study.attempt(tool, *rows.values()) as bench:
        times = totals(bench.run(*command(study, tool, 1, "local", CALLS_A_TURN, crowd)))
        for call, row in rows.items():
            row.add(tool.name, added_floors(times, call))
            row.baseline.append(1e9 * times["floor"].typical)
        if is_first and tool.is_ours:  # Which also shows that the calls through PMPI_ went past it.
            require_visits(bench, "MPI_Allreduce", times["allreduce_seen"].operations)


def measure_calls(study: Study, seconds: float) -> None:
    table = study.table
    few = {call: table.row(title, "floors a call", ".2f", FLOOR) for call, title in CALLS.items()}
    many = {call: table.row(f"{title}, among {CROWD:,}", "floors a call", ".2f", FLOOR)
            for call, title in CALLS.items()}
    for index in study.rounds(seconds):
        runs = [(tool, 0, few) for tool in working([*MODES, *study.score_p, *study.mpi_peers], few["rank"])]
        runs += [(tool, CROWD, many) for tool in working(MODES, many["rank"])]
        for tool, crowd, rows in study.shuffled(runs):
            time_calls(study, tool, crowd, rows, index == 0)

    table.at_most("an MPI call adds at most 1.5 floors", list(few.values()), OURS, 1.5)
    growth = {call: Row(title, "", "") for call, title in CALLS.items()}
    for call, row in growth.items():
        for ours in OURS:
            before, after = few[call].cells[ours], many[call].cells[ours]
            row.cells[ours].values = [crowded - alone for alone, crowded in zip(before.values, after.values)]
            row.cells[ours].failure = before.failure or after.failure
    table.at_most(f"{CROWD:,} communicators and pending requests add at most {GROWTH_ALLOWED} floors to a call",
                  list(growth.values()), OURS, GROWTH_ALLOWED)


def measure_ping_pong(study: Study, seconds: float) -> None:
    if cores() < 2:
        study.table.absent("a second core, for the ping-pong")
        return
    added = study.table.row("Ping-pong of 8 bytes", "ns added one way", "+.0f", "{:.0f} ns")
    slower = study.table.row("Ping-pong of 8 bytes, as a share", "%", "+.0f", "{:.0f} ns")
    for _ in study.rounds(seconds):
        for tool in study.shuffled(working([*MODES, *study.score_p, *study.mpi_peers], added)):
            with study.attempt(tool, added, slower) as bench:
                times = totals(bench.run(*command(study, tool, 2, "pingpong", TRIPS_A_TURN, 0)))
                seen, unseen = times["pingpong_seen"].each, times["pingpong_unseen"].each
                added.add(tool.name, 1e9 * (seen - unseen))
                slower.add(tool.name, 100 * (seen / unseen - 1))
                for row in (added, slower):
                    row.baseline.append(1e9 * unseen)
    peers = [*(tool.name for tool in SCORE_P), PILGRIM, MPIP, EZTRACE.name]
    study.table.ahead("a ping-pong slows less in every mode than under Score-P, Pilgrim, mpiP and EZTrace", [added],
                      {ours: peers for ours in OURS})
