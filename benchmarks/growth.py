"""How a file in histogram mode grows with steps and with ranks."""
from pathlib import Path

import plot
import workloads
from bench import Bench, launcher, print_table, print_target

FEW_STEPS = 200
STEPS_WITH_MANY_RANKS = 10


def sizes_of(bench: Bench, ranks: int, command: list[str]) -> dict[str, int]:
    bench.record(*launcher(ranks), "tracefold", "run", *command, mode="folded")
    sizes: dict[str, int] = bench.info(bench.folded)["bytes"]
    bench.clear_results()
    return sizes


def report_steps(bench: Bench) -> None:
    totals: dict[str, list[int]] = {}
    for steps in (FEW_STEPS, 100 * FEW_STEPS):
        for name, command in (workloads.heat(bench, steps) | workloads.patterns(bench, steps)).items():
            totals.setdefault(name, []).append(sizes_of(bench, 4, command)["total"])
    table = [["", f"{FEW_STEPS:,} steps", f"{100 * FEW_STEPS:,} steps", "ratio"]]
    table += [[name, f"{few:,}", f"{many:,}", f"{many / few:.2f}"] for name, (few, many) in totals.items()]
    print_table("Bytes against steps, on 4 ranks", table)
    print_target("at most 1.25 times", [name for name, (few, many) in totals.items() if many > 1.25 * few])


def report_ranks(bench: Bench, nas: Path | None, counts: list[int], plot_file: Path | None) -> None:
    commands = workloads.patterns(bench, STEPS_WITH_MANY_RANKS) | workloads.nas(nas, "A")
    inputs = workloads.shorten_nas_class_a(bench, STEPS_WITH_MANY_RANKS)
    sizes = {name: [sizes_of(bench, ranks, command) for ranks in counts] for name, command in commands.items()}
    for file in inputs:
        file.unlink()

    table = [["", *(f"{part}, {ranks}" for part in ("structure", "file") for ranks in counts)]]
    table += [[name, *(f"{run[part]:,}" for part in ("structure", "total") for run in runs)]
              for name, runs in sizes.items()]
    print_table("Bytes against ranks", table)
    print_target(f"structure at most 1.1 times that on {counts[0]} ranks",
                 [f"{name} on {ranks}" for name, runs in sizes.items() for ranks, run in zip(counts, runs)
                  if run["structure"] > 1.1 * runs[0]["structure"]])
    print_target("the file at most 1.25 times, plus 16 bytes for each added rank",
                 [f"{name} on {ranks}" for name, runs in sizes.items() for ranks, run in zip(counts, runs)
                  if run["total"] > 1.25 * runs[0]["total"] + 16 * (ranks - counts[0])])
    if plot_file:
        panels = {title: {name: [run[part] for run in runs] for name, runs in sizes.items()}
                  for title, part in (("Structure", "structure"), ("Whole file", "total"))}
        plot_file.write_text(plot.bytes_against_ranks(counts, panels))
