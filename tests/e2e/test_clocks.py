"""Clocks that differ between ranks, and the recorder's own pauses."""
import json
import os
import re
from statistics import median

import pytest
from otf2 import events as records

from cases import record
from harness import launcher
from otf2_checks import checked_archive

SKEW = 4321
UNSHARE = ["unshare", *([] if os.geteuid() == 0 else ["--user", "--map-current-user"]),
           "--time", "--fork", "--monotonic", str(SKEW)]


@pytest.fixture(scope="module")
def program(module_shop, mpi):
    return module_shop.build(f"mpicc.{mpi}", "timing.c")


def record_with_skew(shop, mpi, program, *before_rank_1):
    """Returns the waits that the program measured itself."""
    if shop.run(*UNSHARE, "true", status=None).returncode != 0:
        pytest.skip("this user may not make a time namespace")
    result = shop.run(*launcher(mpi, 1), program, "late_sender", ":", "-n", 1, *UNSHARE, *before_rank_1, program,
                      "late_sender", mode="trace,folded", timing="exact", dir="run")
    return [float(text) for text in re.findall(r"waited (\S+)", result.stderr)]


def times(events, rank, kind, region):
    return [event["time"] for event in events
            if (event["rank"], event["event"], event["region"]) == (rank, kind, region)]


def error_of_waits(events, true_waits):
    waits = [sent - posted for sent, posted
             in zip(times(events, 0, "send", "MPI_Send"), times(events, 1, "enter", "MPI_Recv"))]
    assert len(waits) == len(true_waits) == 100
    return median(abs(wait - true) for wait, true in zip(waits, true_waits))


def test_an_offset_is_measured_twice_and_written_to_otf2(shop, mpi, program):
    true_waits = record_with_skew(shop, mpi, program)
    listing = shop.run("otf2-print", "--show-clock-offsets", "run/traces.otf2").stdout
    offsets = [(int(location), int(offset) / 1e9) for location, offset
               in re.findall(r"CLOCK_OFFSET +(\d+) +Time: \d+, Offset: ([-+]?\d+)", listing)]
    assert offsets == [(0, 0)] * 2 + [(1, pytest.approx(-SKEW, abs=1e-3))] * 2
    assert checked_archive(shop, "run").definitions.clock_properties.trace_length < 100e9
    for file in ("traces.otf2", "trace.tfold"):
        assert error_of_waits(shop.events(f"run/{file}"), true_waits) < 200e-6


@pytest.mark.parametrize("file", ["traces.otf2", "trace.tfold"])
def test_what_a_varying_drift_leaves_is_counted_and_corrected(shop, mpi, program, file):
    clock = shop.build("gcc", "wandering_clock.c", "-shared", "-fPIC", "-lm", wrapped=False)
    true_waits = record_with_skew(shop, mpi, program, "env", f"LD_PRELOAD={clock}")

    def violations(events):
        return sum(received < sent for sender in (0, 1) for sent, received
                   in zip(times(events, sender, "send", "MPI_Send"), times(events, 1 - sender, "receive", "MPI_Recv")))

    plain, causal = shop.events(f"run/{file}"), shop.events(f"run/{file}", "--causal")
    counts = json.loads(shop.run("tracefold", "info", f"run/{file}", "--messages", "--json").stdout)["messages"]
    assert (counts["matched"], counts["unmatched_sends"], counts["unmatched_receives"]) == (200, 0, 0)
    assert counts["clock_violations"] == violations(plain) > violations(causal) == 0
    assert error_of_waits(causal, true_waits) < min(200e-6, error_of_waits(plain, true_waits) / 2)
    for rank in (0, 1):
        own = [event["time"] for event in causal if event["rank"] == rank]
        assert own == sorted(own)


def test_histograms_cannot_be_put_in_causal_order(shop, mpi, program):
    shop.run(*launcher(mpi, 2), program, "none", mode="folded", dir="run")
    assert "no timestamps" in shop.run("tracefold", "dump", "--causal", "run", status=2).stderr


@pytest.mark.parametrize("timing", ["histogram", "exact"])
def test_the_recorders_pauses_are_marked_and_not_replayed(shop, mpi, program, timing):
    record(shop, mpi, 2, program, "one_rank_fills_its_buffer", timing=timing)
    flushes = [checked_archive(shop, "run").of_rank(rank, records.BufferFlush) for rank in (0, 1)]
    events = shop.events("run/traces.otf2")
    assert len(flushes[0]) > 5 and len(flushes[1]) == 1
    assert [(event["event"], event["region"]) for event in events if event["rank"] == 1 and "paused" in event] == \
        [("leave", "MPI_Init")]
    if timing == "exact":
        assert [event["paused"] for event in shop.events("run/trace.tfold") if "paused" in event] == \
            [(flush.stop_time - flush.time) / 1e9 for flush in flushes[0] + flushes[1]]

    verdict = json.loads(shop.run(*launcher(mpi, 2), "tracefold", "replay", "run", "--json").stdout)
    after_init = sum(flush.stop_time - flush.time for flush in flushes[0][1:])
    assert verdict["paused_seconds"] == pytest.approx(after_init / 1e9)
    spans = sum(times(events, rank, "enter", "MPI_Finalize")[0] - times(events, rank, "leave", "MPI_Init")[0]
                for rank in (0, 1))
    recorded = verdict["recorded"]
    assert recorded["compute_seconds"] + recorded["mpi_seconds"] == pytest.approx(
        spans - verdict["paused_seconds"] - verdict["hook_seconds"])
    assert verdict["hook_seconds"] > 40_000 * 1e-9
