"""How large the HTML page of a long run is, and how long it takes to make and to open."""
import shutil
import time
from contextlib import closing
from statistics import median

import workloads
from bench import Bench, launcher, print_table, print_target
from browser import Browser

EVENTS = 10_000_000
TRIAL_STEPS = 100
MOST_SECONDS_TO_OPEN = 2


def record_heat(bench: Bench, ranks: int, steps: int) -> int:
    """Returns the number of events."""
    bench.clear_results()
    bench.record(*launcher(ranks), *workloads.heat(bench, steps)["heat"], 20, mode="folded", timing="exact")
    return int(bench.info(bench.folded)["events"])


def seconds_to_make(bench: Bench) -> float:
    (bench.folder / "page.html").unlink(missing_ok=True)
    start = time.perf_counter()
    bench.run("tracefold", "report", bench.results, "--html", "page.html")
    return time.perf_counter() - start


def seconds_to_open(bench: Bench) -> float:
    """In a new browser each time, so that nothing is cached."""
    shutil.rmtree(bench.folder / "chromium", ignore_errors=True)
    with closing(Browser(bench.folder / "chromium")) as browser:
        return browser.open(bench.folder / "page.html")


def report(bench: Bench) -> None:
    if not shutil.which("chromium"):
        print("Absent, and not measured: the page (chromium on PATH)")
        return
    table = [["", "events", "bytes", "seconds to make", "seconds to open"]]
    too_slow = []
    for ranks in (4, 64):
        few, more = (record_heat(bench, ranks, steps) for steps in (TRIAL_STEPS, 2 * TRIAL_STEPS))
        events = record_heat(bench, ranks, EVENTS * TRIAL_STEPS // (more - few) + 1)
        making = median(seconds_to_make(bench) for _ in range(bench.repeats))
        opening = median(seconds_to_open(bench) for _ in range(bench.repeats))
        name = f"heat on {ranks} ranks"
        size = (bench.folder / "page.html").stat().st_size
        table.append([name, f"{events:,}", f"{size:,}", f"{making:.1f}", f"{opening:.2f}"])
        too_slow += [name] if opening > MOST_SECONDS_TO_OPEN else []
    bench.clear_results()
    print_table("The HTML page, in headless Chromium", table)
    print_target(f"it opens within {MOST_SECONDS_TO_OPEN} s", too_slow)
