"""How much longer whole programs take when they are recorded with default settings."""
from contextlib import ExitStack, closing
from statistics import mean, median

from bench import CommandFailed
from overhead import applications
from overhead.applications import Application
from overhead.lockstep import Job, run_in_turns
from overhead.study import TIMED_OUT, Study, fail, report_of, timed, working
from overhead.table import CONTROL, Row
from overhead.tools import MODES, OURS, PLAIN, PLAIN_AGAIN, Tool
from pmpi_timer import OPEN_MPI, cores

PEER_PATIENCE = 4  # Times the plain program.


def command(application: Application, tool: Tool) -> list[str]:
    is_built_for_it = tool.family in application.commands
    return tool.command(application.commands[tool.family if is_built_for_it else "plain"], preload=not is_built_for_it)


def time_together(study: Study, application: Application, row: Row) -> None:
    """Adds one value to each cell: the plain program runs twice, and the mean of the two is the baseline."""
    seconds = {}
    with ExitStack() as stack:
        jobs = {}
        for tool in study.shuffled([PLAIN, PLAIN_AGAIN, *working(MODES, row)]):
            bench = stack.enter_context(study.place(application.inputs))
            jobs[tool] = stack.enter_context(closing(Job(bench, application.launcher(), max(application.ranks, 1),
                                                         command(application, tool))))
            jobs[tool].await_gate()
        run_in_turns(list(jobs.values()), study.given.turn / 1e3, study.shuffled)
        expected = jobs[PLAIN].output()
        jobs[PLAIN_AGAIN].output()
        for tool, job in jobs.items():
            try:
                # The MPI programs print their own times.
                if job.output() != expected and not application.ranks:
                    raise CommandFailed("its output is not that of the plain program")
                tool.check(job.bench)
                seconds[tool.name] = job.seconds
            except CommandFailed as failure:
                fail(tool, [row], failure)
    first, second = seconds.pop(PLAIN.name), seconds.pop(CONTROL, None)
    row.baseline.append(mean([first, second or first]))
    if second:
        row.add(CONTROL, 100 * (second / first - 1))
    for name, recorded in seconds.items():
        row.add(name, 100 * (recorded / row.baseline[-1] - 1))


def new_row(study: Study, application: Application) -> Row:
    return study.table.row(application.title, "% longer", "+.1f", "{:.2f} s")


def time_score_p(study: Study, application: Application, row: Row) -> None:
    """Once, alone, and only its profile: a trace of every tiny call would fill a disk."""
    tool, plain = study.score_p[0], median(row.baseline)
    with study.attempt(tool, row) as bench:
        patience = ["timeout", "--kill-after=1", f"{PEER_PATIENCE * plain:.2f}"]
        seconds, _ = timed(bench, [*patience, *application.launcher(), *command(application, tool)])
        row.add(tool.name, 100 * (seconds / plain - 1))
    if row.cells[tool.name].failure == TIMED_OUT:
        row.cells[tool.name].failure = f"over +{100 * (PEER_PATIENCE - 1)}"


def measure_stl(study: Study, seconds: float) -> None:
    programs = [(application, new_row(study, application)) for application in applications.stl_programs(study)]
    for _ in study.rounds(seconds):
        for application, row in programs:
            time_together(study, application, row)
    for application, row in programs:
        if "scorep" in application.commands:
            time_score_p(study, application, row)
    rows = [row for _, row in programs]
    study.table.at_most("STL-heavy C++ with default settings is within 3% of the plain build", rows, OURS[:1], 3)
    study.table.at_most("STL-heavy C++ is within 3% in the other modes too", rows, OURS[1:], 3)


def add_own_estimates(study: Study, application: Application, row: Row) -> None:
    """From runs of their own, since a stopped job's clock goes on."""
    for tool in MODES:
        with study.attempt(tool, row, inputs=application.inputs) as bench:
            bench.run(*OPEN_MPI.launch(application.ranks), *command(application, tool))
            if estimate := report_of(bench).get("overhead"):
                row.add(tool.name, 100 * estimate["share"])
        if not row.cells:
            return


def add_medians(study: Study, rows: list[Row]) -> Row:
    """Each round gives one median over the programs."""
    medians = study.table.row(f"Median of those {len(rows)}", "% longer", "+.1f")
    for column in [CONTROL, *OURS]:
        cells = [row.cells[column] for row in rows]
        medians.cells[column].values = [median(values) for values in zip(*(cell.values for cell in cells))]
        medians.cells[column].failure = next((cell.failure for cell in cells if cell.failure), "")
    return medians


def measure_real_programs(study: Study, seconds: float) -> None:
    if not OPEN_MPI.is_installed() or cores() < applications.RANKS:
        study.table.absent("Open MPI and a second core, for the real programs")
        return
    programs = [(application, new_row(study, application)) for application in applications.real_programs(study)]
    if not programs:
        return
    for _ in study.rounds(seconds):
        for application, row in programs:
            time_together(study, application, row)
    rows = [row for _, row in programs]
    medians = add_medians(study, rows)
    for application, measured in programs:
        estimated = Row(f"{application.title}, as `report` estimates it", "% longer", "+.1f")
        add_own_estimates(study, application, estimated)
        if estimated.cells:
            study.table.rows.insert(study.table.rows.index(measured) + 1, estimated)
    study.table.at_most("real programs are within 1% in the median, in every mode", [medians], OURS, 1)
    study.table.at_most("each real program is within 3%, in every mode", rows, OURS, 3)
