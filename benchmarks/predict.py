"""How close predictions come to the untraced programs, and what simulating many ranks costs."""
import argparse
import json
import math
import shutil
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import replay_programs
from bench import Bench, print_table, print_target
from pmpi_timer import OPEN_MPI, TCP, Platform, cores, run_timed
from replay import interval
from replay_programs import RANKS, Program

PLATFORMS = {"same machine": OPEN_MPI, "TCP": TCP}
APPLICATIONS = [*replay_programs.NAS_CLASSES, "lammps"]
USUAL = [*APPLICATIONS, "independent/halo", "streaks/pipeline", "independent/polling", replay_programs.TWO_MICROSECONDS]
OF_THE_RECORDING = "of the recording"
SECONDS_OF_A_REPEAT = 0.4
MOST_MEDIAN_ERROR = 0.03
MOST_TCP_ERROR = 0.10
GRIDS = [(10, 10, 10), (25, 20, 20)]
HALO_STEPS = 20
CLUSTER = {"network": {"latency": "1.5 us", "bandwidth": "12.5 GB/s", "send_overhead": "0.3 us",
                       "receive_overhead": "0.3 us", "gap": "0.1 us"}}


def machine_file(bench: Bench, name: str) -> Path:
    return bench.folder / f"{name}.json"


def calibrate(bench: Bench, name: str, platform: Platform) -> None:
    """Anew for each program, since a virtual machine's cores move nearer to each other and apart."""
    machine_file(bench, name).unlink(missing_ok=True)
    bench.run(*platform.launch(RANKS), "tracefold", "calibrate", "-o", machine_file(bench, name))


def measure(bench: Bench, program: Program) -> dict[str, list[tuple[float, float]]]:
    """For each platform, the real and the predicted seconds of each repeat. A prediction keeps the speed that the
    machine had while recording, so the recording is made between the two real runs. A short program is noisier, and
    gets more repeats. The recording's own time is free of that noise, and so shows the model's part of an error."""
    command = program.commands[OPEN_MPI.library]
    for name, platform in PLATFORMS.items():
        calibrate(bench, name, platform)
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in [*PLATFORMS, OF_THE_RECORDING]}
    recordings = samples[OF_THE_RECORDING]
    while sum(min(time, SECONDS_OF_A_REPEAT) / SECONDS_OF_A_REPEAT for time, _ in recordings) < bench.repeats:
        first, second = list(PLATFORMS)[::-1 if len(recordings) % 2 else 1]
        run = partial(run_timed, bench, ranks=program.ranks, command=command, wall_only=True)
        real = {first: run(platform=PLATFORMS[first]).wall}
        bench.clear_results()
        bench.record(*OPEN_MPI.launch(program.ranks), "tracefold", "run", *command, mode="folded")
        real[second] = run(platform=PLATFORMS[second]).wall
        for name, seconds in real.items():
            output = bench.run("tracefold", "predict", bench.folded, "--machine", machine_file(bench, name), "--json",
                               "--no-latency-tolerance")
            prediction = json.loads(output)
            samples[name].append((seconds, prediction["seconds"]))
            if PLATFORMS[name] == OPEN_MPI:
                recordings.append((prediction["recorded"]["seconds"], prediction["seconds"]))
    bench.clear_results()
    return samples


def report_accuracy(bench: Bench, options: argparse.Namespace) -> None:
    if cores() < RANKS or not OPEN_MPI.is_installed():
        print(f"Absent, so the accuracy of predictions is not measured: Open MPI, and {RANKS} cores")
        return
    table = [["", *(heading for name in PLATFORMS for heading in (f"{name}, s", "error", "95% interval")),
              "against the recording"]]
    errors: dict[str, dict[str, float]] = defaultdict(dict)
    chosen = [USUAL] if options.programs == [replay_programs.USUAL] else options.programs
    for name in dict.fromkeys(each for names in chosen for each in names):
        program = replay_programs.prepare(bench, name, options.nas, options.melt, [OPEN_MPI])
        if not program:
            continue
        title = program.title + (", 1 rank" if program.ranks == 1 else "")
        table.append([title])
        for target, samples in measure(bench, program).items():
            each = [predicted / real - 1 for real, predicted in samples]
            if target == OF_THE_RECORDING:
                table[-1].append(f"{median(each):+.1%}")
                continue
            table[-1] += [f"{median(real for real, _ in samples):.3f}", f"{median(each):+.1%}", interval(each)]
            if name in APPLICATIONS:
                errors[target][title] = abs(median(each))
    print_table("Predictions from a recording on shared memory, against the untraced program", table)
    if errors:
        typical = median(errors["same machine"].values())
        print_target(f"the same machine within 3% in the median over the applications (it is {typical:.1%})",
                     ["the median"] if typical > MOST_MEDIAN_ERROR else [])
        print_target("TCP within 10% for each application",
                     [title for title, error in errors["TCP"].items() if error > MOST_TCP_ERROR])


def cost_of(bench: Bench, trace: Path, *options: str) -> tuple[float, float]:
    """Seconds, and MiB at most."""
    figures = bench.folder / "figures"
    bench.run("/usr/bin/time", "-f", "%e %M", "-o", figures, "tracefold", "predict", trace, "--machine",
              machine_file(bench, "cluster"), "--json", *options)
    seconds, kilobytes = map(float, figures.read_text().split())
    return seconds, kilobytes / 1024


def report_scale(bench: Bench) -> None:
    if not shutil.which("/usr/bin/time"):
        print("Absent, so the cost of predictions is not measured: /usr/bin/time")
        return
    machine_file(bench, "cluster").write_text(json.dumps(CLUSTER))
    table = [["ranks", "events", "seconds", "with the latency tolerance", "MiB"]]
    for grid in GRIDS:
        trace = bench.folder / f"whole-halo-{math.prod(grid)}.tfold"
        bench.run(bench.programs / "merge_ranks", *grid, trace, HALO_STEPS)
        once = [cost_of(bench, trace, "--no-latency-tolerance") for _ in range(bench.repeats)]
        whole = [cost_of(bench, trace) for _ in range(bench.repeats)]
        table.append([f"{math.prod(grid):,}", f"{bench.info(trace)['events']:,}",
                      *(f"{median(run[0] for run in runs):.2f}" for runs in (once, whole)),
                      f"{max(run[1] for run in whole):.0f}"])
    print_table(f"Predicting {HALO_STEPS} steps of a made-up 3-D halo exchange, in one process", table)


def report(bench: Bench, options: argparse.Namespace) -> None:
    report_accuracy(bench, options)
    report_scale(bench)
