"""Compares what this reader finds in a file with what the tracefold command prints."""

import re
from collections import defaultdict

from . import read

PRINTED_HISTOGRAM = re.compile(r"\b(?:before|inside) ([\d,]+ x .*)")


def checked_trace(shop, file):
    trace = read(shop / file)
    for index, (own, printed) in enumerate(zip(trace.events(), shop.events(file), strict=True)):
        assert own == printed, f"event {index}: {own} != {printed}"
    _check_run(trace, shop.json("info", file))
    _check_intrusion(trace, shop.json("report", file))
    _check_totals(trace, shop.regions(file))
    if all(part.stores_histograms for part in trace.parts):
        _check_printed_histograms(trace, shop.run("tracefold", "dump", file, "--loops").stdout)
    if trace.run.bound == 0:
        _check_histograms_against_timestamps(trace)
    return trace


def _check_run(trace, info):
    run, definitions = trace.run, trace.definitions
    own = {"command": run.command, "complete": run.complete, "warnings": run.warnings,
           "ranks": definitions.process_count, "threads": len(definitions.locations),
           "counters": definitions.counter_names, "seconds": max(times.duration for times in run.times) / 1e9}
    assert own == {key: info[key] for key in own}, f"{own} != {info}"


def _check_intrusion(trace, report):
    own = trace.run.intrusion
    assert own.filter == report.get("filter")
    assert [(trace.definitions.regions[muted.region].name, muted.ranks, muted.earliest / 1e9, muted.latest / 1e9)
            for muted in own.muted] == \
        [(muted["name"], muted["ranks"], muted["earliest_seconds"], muted["latest_seconds"])
         for muted in report["muted"]]
    if "overhead" in report:
        assert own.worst_rank == report["overhead"]["worst"]["rank"]
        for which, parts in (("worst", own.worst), ("mean", own.mean)):
            assert [time / 1e9 for time in parts] == \
                [report["overhead"][which][f"{part}_seconds"] for part in parts._fields]


def _check_totals(trace, regions):
    totals, counters = trace.region_totals(), trace.counter_totals()
    assert totals.keys() == regions.keys()
    for name, own in totals.items():
        own["counters"] = dict(counters[name])
        printed = {**regions[name], "exclusive_ns": round(regions[name]["exclusive_seconds"] * 1e9)}
        assert own == {key: printed[key] for key in own}, f"{own} != {printed}"


def _check_printed_histograms(trace, loops):
    """The command prints only some edges, and rounds to three digits."""
    own = {_histogram_text(histogram, [trace.definitions.locations[location].rank for location in part.locations])
           for part in trace.parts for edge in part.edges() for histogram in edge.histograms}
    printed = set(PRINTED_HISTOGRAM.findall(loops))
    assert printed and printed <= own, f"not found: {sorted(printed - own)[:5]}"


def _histogram_text(histogram, ranks):
    text = f"{histogram.count:,} x {_duration_text(histogram.sum / histogram.count)}"
    if histogram.min == histogram.max:
        return text
    text += (f", min {_duration_text(histogram.min)} (rank {ranks[histogram.min_holder]})"
             f", max {_duration_text(histogram.max)} (rank {ranks[histogram.max_holder]})")
    means = "|".join(_duration_text(mean) for _, mean in histogram.bins)
    # A unit stands only after the last mean that has it.
    return text + ", bins " + re.sub(r" (\w+)(?=\|[\d.]+ \1\b)", "", means) if histogram.count > 2 else text


def _duration_text(nanoseconds):
    seconds = nanoseconds / 1e9
    if seconds < 999.5e-9:
        return f"{seconds * 1e9:.0f} ns"
    value, unit = ((seconds * 1e6, "us") if seconds < 999.5e-6 else
                   (seconds * 1e3, "ms") if seconds < 999.5e-3 else (seconds, "s"))
    return f"{value:.{(value < 9.995) + (value < 99.95)}f} {unit}"


def _check_histograms_against_timestamps(trace):
    deltas = defaultdict(list)
    for location, times in enumerate(trace.run.times):
        before = times.begin
        for event in trace.expand(location):
            deltas[event.move.edge, event.member].append(event.stamp.time - before)
            before = event.stamp.time
    for edge in (edge for part in trace.parts for edge in part.edges()):
        for histogram in edge.histograms:
            samples = [delta for member in histogram.members for delta in deltas[edge, member]]
            assert (histogram.count, histogram.sum) == (len(samples), sum(samples)), f"{histogram} != {samples}"
            assert histogram.min == min(samples) == min(deltas[edge, histogram.min_holder])
            assert histogram.max == max(samples) == max(deltas[edge, histogram.max_holder])
