"""What an enter/exit pair costs: alone, beside a second thread, and with a counter."""
from pathlib import Path

from bench import CommandFailed
from overhead.study import COMPILER_TITLES, LIMIT, UNTHROTTLED, Study, report_of, require_visits, timed, totals, working
from overhead.table import Row
from overhead.tools import MODES, OURS, SCORE_P, UFTRACE, Tool
from pmpi_timer import cores

TITLES = {"loop": "tight loop", "tree": "irregular tree"}
# Of the 20 turns in a run.
CALLS_A_TURN = {"loop": 250_000, "tree": 50_000, "threads": 100_000, "counter": 10_000, "check": 1000}
FLOOR = "floor, {:.1f} ns"
SAME_COST = 1.05


def binary_for(study: Study, tool: Tool, compiler: str) -> Path:
    archive = study.archive("pairs")
    assert archive
    return study.with_workloads(archive, tool.family, compiler, libraries=["-lbenchmark"])


def check_visits(study: Study, tool: Tool, compiler: str, workload: str, *rows: Row) -> None:
    """On a short run, since reading a long trace takes more time than writing it."""
    with study.attempt(tool, *rows) as bench:
        program = [binary_for(study, tool, compiler), workload, CALLS_A_TURN["check"]]
        output = bench.run(*LIMIT, *tool.command(program, UNTHROTTLED))
        require_visits(bench, "callee_", totals(output)["hooked"].operations)


def time_pairs(study: Study, tool: Tool, compiler: str, workload: str, during: Row, whole: Row) -> None:
    with study.attempt(tool, during, whole) as bench:
        program = [binary_for(study, tool, compiler), workload, CALLS_A_TURN[workload]]
        seconds, output = timed(bench, [*LIMIT, *tool.command(program, UNTHROTTLED)])
        times = totals(output)
        floor, hooked = times["floor"].typical, times["hooked"]
        pair = hooked.each - (times["plain"].each if "plain" in times else 0)
        outside_turns = seconds - sum(total.seconds for total in times.values())
        during.add(tool.name, pair / floor)
        whole.add(tool.name, (pair + outside_turns / hooked.operations) / floor)
        for row in (during, whole):
            row.baseline.append(1e9 * floor)


def measure_pairs(study: Study, seconds: float) -> None:
    table = study.table
    cases = {(workload, compiler): [table.row(f"Pair, {title}, {COMPILER_TITLES[compiler]}{span}", "floors", ".2f",
                                              FLOOR) for span in ("", ", whole process")]
             for workload, title in TITLES.items() for compiler in study.compilers}
    # One installation of Score-P serves one compiler.
    peers = {compiler: [*(study.score_p if compiler == "gcc" else []), *study.uftrace] for compiler in study.compilers}
    for (workload, compiler), rows in cases.items():
        for tool in MODES:
            check_visits(study, tool, compiler, workload, *rows)
    for _ in study.rounds(seconds):
        for (workload, compiler), (during, whole) in cases.items():
            for tool in study.shuffled(working([*MODES, *peers[compiler]], during)):
                time_pairs(study, tool, compiler, workload, during, whole)

    for workload, title in TITLES.items():
        rows = [cases[workload, compiler][0] for compiler in study.compilers]
        table.at_most(f"a pair costs at most 1.5 floors in `profile` and `folded`, {title}", rows, OURS[:2], 1.5)
        table.at_most(f"a pair costs at most 2 floors in `trace` and `exact`, {title}", rows, OURS[2:], 2)
    rivals = [*SCORE_P, UFTRACE]
    table.ahead("during the run, a pair costs less in every mode than under Score-P and uftrace",
                [during for during, _ in cases.values()], {ours: [peer.name for peer in rivals] for ours in OURS})
    table.ahead("for the whole process too, with `trace` and `exact` against the other tracers only",
                [whole for _, whole in cases.values()],
                {tool.name: [peer.name for peer in rivals if peer.keeps_every_event or not tool.keeps_every_event]
                 for tool in MODES})


def measure_threads(study: Study, seconds: float) -> None:
    if cores() < 2:
        study.table.absent("a second core, for a second thread")
        return
    row = study.table.row("Pair beside a second busy thread", "pairs alone", ".2f")
    for _ in study.rounds(seconds):
        for tool in study.shuffled(working(MODES, row)):
            with study.attempt(tool, row) as bench:
                program = [binary_for(study, tool, study.compilers[0]), "threads", CALLS_A_TURN["threads"]]
                times = totals(bench.run(*LIMIT, *tool.command(program, UNTHROTTLED)))
                alone = times["hooked"].each / times["floor"].typical
                row.add(tool.name, times["hooked_beside"].each / times["floor_beside"].typical / alone)
    study.table.at_most("a pair costs the same, within 5%, on 1 and on 2 busy threads", [row], OURS, SAME_COST)


def measure_counters(study: Study, seconds: float) -> None:
    reader = study.bench.programs / "counter_read"
    try:
        _, event, method = study.bench.run(*LIMIT, reader).splitlines()[0].split()
    except CommandFailed:
        study.table.absent("a counter (PAPI, and a kernel that allows perf_event_open)")
        return
    if method != "PAPI_read":
        study.table.notes.append(f"PAPI starts no counter here, so the bare read is the kernel's `read` of {event}")
    row = study.table.row(f"Pair with {event}", "bare reads", ".2f", f"`{method}`, {{:.0f}} ns")
    for index in study.rounds(seconds):
        # Both are in floors of their own process, which takes the machine's speed out.
        bare = totals(study.bench.run(*LIMIT, reader))
        read_in_floors = bare["read"].each / bare["floor"].typical
        row.baseline.append(1e9 * bare["read"].each)
        for tool in study.shuffled(working(MODES, row)):
            with study.attempt(tool, row) as bench:
                program = [binary_for(study, tool, study.compilers[0]), "loop", CALLS_A_TURN["counter"]]
                times = totals(bench.run(*LIMIT, *tool.command(program, UNTHROTTLED, f"TRACEFOLD_METRICS={event}")))
                row.add(tool.name, times["hooked"].each / times["floor"].typical / read_in_floors)
                if index == 0 and not any(any(region["counters"].values()) for region in report_of(bench)["regions"]):
                    raise CommandFailed(f"{event} was not counted")
    study.table.at_most("one read serves adjacent events, so a pair with a counter costs at most 2 bare reads",
                        [row], OURS, 2)
