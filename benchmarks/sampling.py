"""What sampling costs unmodified programs, beside the same programs without."""
import random
import shutil
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import mean, median

import workloads
from bench import Bench, CommandFailed, launcher, print_table, print_target
from overhead.lockstep import Job, run_in_turns

RATE = "200"
MOST_COST = 0.02
RANKS = 2
TURN_SECONDS = 0.02
# Each runs for 6 s or more, so that the recorder's start and finish are at most half a percent.
LAMMPS_STEPS = 8000
NAS_CLASSES = {"ep": "B", "ft": "B", "lu": "A"}
NAS_INPUTS = {"inputlu.data": workloads.lu_input(120, 2.0, 64)}
MODES = ("profile", "folded", "trace")
PLAIN = ("plain", "plain again")


def seconds_together(bench: Bench, command: list[str]) -> dict[str, float]:
    """By mode, from the start of the ranks to their end."""
    with ExitStack() as stack:
        jobs = {}
        for way in random.sample([*PLAIN, *MODES], len(PLAIN) + len(MODES)):
            place = bench.in_subfolder(way)
            stack.callback(shutil.rmtree, place.folder)
            for file in bench.folder.glob("in*.*"):
                shutil.copy(file, place.folder)
            place.environment.update(TRACEFOLD_MODE=way, TRACEFOLD_SAMPLING=RATE, TRACEFOLD_THROTTLE="on",
                                     TRACEFOLD_DIR=str(place.results))
            words = command if way in PLAIN else ["tracefold", "run", *command]
            jobs[way] = stack.enter_context(closing(Job(place, launcher(RANKS), RANKS, words)))
            jobs[way].await_gate()
        run_in_turns(list(jobs.values()), TURN_SECONDS, lambda left: random.sample(left, len(left)))
        for way, job in jobs.items():
            job.output()
            if way in MODES and not (job.bench.results / "manifest.json").is_file():
                raise CommandFailed(f"{command[0]} left no results in {way} mode")
    return {way: job.seconds for way, job in jobs.items()}


def report(bench: Bench, melt: Path, nas: Path | None) -> None:
    bench = bench.in_subfolder("sampling")
    for name, text in NAS_INPUTS.items():
        (bench.folder / name).write_text(text)
    programs = workloads.lammps(bench, melt, LAMMPS_STEPS) | {
        f"NAS {name.upper()}": [binary] for name, problem in NAS_CLASSES.items()
        if (binary := workloads.nas_binary(nas, name, problem))}
    table = [["", "plain, s", "plain again", *MODES]]
    missed = []
    for name, command in programs.items():
        runs = [seconds_together(bench, command) for _ in range(bench.repeats)]
        plain = [mean(run[way] for way in PLAIN) for run in runs]
        noise = median(run[PLAIN[1]] / run[PLAIN[0]] for run in runs) - 1
        costs = {mode: median(run[mode] / peer for run, peer in zip(runs, plain)) - 1 for mode in MODES}
        table.append([name, f"{median(plain):.2f}", *(f"{cost:+.1%}" for cost in (noise, *costs.values()))])
        missed += [f"{name}, {mode}" for mode, cost in costs.items() if cost >= MOST_COST]
    if programs:
        print_table(f"What {RATE} samples a second and the MPI calls with their paths add, on {RANKS} ranks", table)
        print_target(f"under {MOST_COST:.0%}", missed)
