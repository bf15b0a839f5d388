"""PAPI counters, in every mode."""
import pytest
from otf2 import events as records

from harness import ALL_MODES, PROJECT, RESULT_FILES, launcher, messages_in
from otf2_checks import checked_archive

UNITS = "sde:::counted::units"
CLOCK = "perf::TASK-CLOCK"
FAULTS = "perf::PAGE-FAULTS"


@pytest.fixture(scope="module")
def program(module_shop):
    return module_shop.build("gcc", "counted.c", "-pthread", "-lsde")


@pytest.mark.parametrize("mode", ALL_MODES.split(","))
def test_counters_belong_to_their_region_and_thread(shop, program, mode):
    result = shop.run(program, mode=mode, metrics=f"{CLOCK}, {UNITS},{FAULTS}", dir="run")
    assert result.stderr == ""
    counters = {name: region["counters"] for name, region in shop.regions("run").items()}
    assert [counters[name][UNITS] for name in ("step", "steps", "touch_pages")] == [700, 700, 0]
    assert 200 <= counters["touch_pages"][FAULTS] < 220
    assert counters["compute_for_50ms"][CLOCK] > 45e6
    assert counters["wait_for_thread"][CLOCK] < counters["compute_for_50ms"][CLOCK] / 2


def test_every_enter_and_leave_has_its_counters(shop, mpi):
    heat = shop.build(f"mpicc.{mpi}", PROJECT / "examples/heat.c")
    shop.run(*launcher(mpi, 2), heat, 40, 20, mode=ALL_MODES, timing="exact", metrics=CLOCK, dir="run")
    for events in checked_archive(shop, "run").events.values():
        pairs = [(before, event) for before, event in zip(events, events[1:])
                 if isinstance(event, (records.Enter, records.Leave))]
        assert all(isinstance(before, records.Metric) and before.time == event.time for before, event in pairs)
        values = [before.values[0] for before, _ in pairs]
        assert values == sorted(values) and values[0] < values[-1]
    totals = [shop.regions(f"run/{file}")["MPI_Waitall"]["counters"][CLOCK] for file in RESULT_FILES]
    assert totals[0] == totals[1] == totals[2] > 0
    trace, folded = ([event["counters"] for event in shop.events(f"run/{file}") if event["region"] == "main"]
                     for file in RESULT_FILES[1:])
    assert trace == folded


def test_missing_counters_get_one_warning_and_no_values(shop, mpi):
    heat = shop.build(f"mpicc.{mpi}", PROJECT / "examples/heat.c")
    result = shop.run(*launcher(mpi, 3), heat, 20, 20, metrics=f"PAPI_MISSPELT,{CLOCK},perf::NONE", dir="run")
    [warning] = messages_in(result)
    assert "PAPI_MISSPELT (" in warning and "perf::NONE (" in warning
    assert list(shop.regions("run")["main"]["counters"]) == [CLOCK]
    assert shop.json("report", "run")["warnings"] == [warning.removeprefix("tracefold: warning: ")]


@pytest.fixture(scope="module")
def kernel_counts(module_shop):
    return module_shop.build("gcc", "kernel_counts.c")


def test_software_events_need_no_system_call_while_nothing_happens(shop, kernel_counts):
    reads = int(shop.run(kernel_counts, "calls", metrics=f"{CLOCK},{FAULTS},perf::CPU-CLOCK", dir="run").stdout)
    if reads < 0:
        pytest.skip("this kernel does not count a thread's reads")
    quiet = shop.regions("run")["quiet"]
    assert reads < quiet["visits"] / 10
    assert quiet["counters"][CLOCK] > 0


def test_each_fault_and_each_nap_stays_in_its_own_short_region(shop, kernel_counts):
    shop.run(kernel_counts, "mixture", metrics=f"{CLOCK},{FAULTS}", dir="run")
    regions = shop.regions("run")
    # The first use of code may fault too.
    assert 1000 <= regions["fault"]["counters"][FAULTS] <= 1002
    assert regions["quiet"]["counters"][FAULTS] <= 2
    assert 0 < regions["nap"]["counters"][CLOCK] < regions["nap"]["inclusive_seconds"] * 1e9 / 2


def test_a_child_without_the_counters_pages_runs_on(shop, kernel_counts):
    assert shop.run(kernel_counts, "bare_fork", metrics=f"{CLOCK},{FAULTS}", dir="run").stderr == ""
    assert shop.regions("run")["quiet"]["visits"] == 1


@pytest.mark.parametrize("settings", [{"metrics": f"{FAULTS},{CLOCK}"}, {"os": "on"}], ids=["counters", "os"])
def test_a_file_that_takes_the_number_of_a_descriptor_is_neither_read_nor_closed(shop, settings):
    result = shop.run(shop.build("gcc", "taken_descriptors.c", "-O0", "-pthread"), dir="run", **settings)
    assert ("totals are too low" in result.stderr) == ("metrics" in settings)
    assert shop.regions("run")["touch"]["visits"] == 64


def test_counters_that_the_program_closes_get_a_warning(shop, kernel_counts):
    result = shop.run(kernel_counts, "closed", metrics=FAULTS, dir="run")
    assert any("reading the counters failed" in message for message in messages_in(result))


def test_instructions_are_counted_or_named_as_missing(shop, kernel_counts):
    result = shop.run(kernel_counts, "calls", metrics=f"PAPI_TOT_INS,{CLOCK}", dir="run")
    counters = shop.regions("run")["calls"]["counters"]
    if "PAPI_TOT_INS" in counters:
        assert counters["PAPI_TOT_INS"] > 9000 and result.stderr == ""
    else:
        assert "PAPI_TOT_INS (" in result.stderr
    assert counters[CLOCK] > 0


def test_shared_reads_keep_counts_in_order_and_in_every_region(shop, kernel_counts):
    # With a modifier the event is PAPI's, whose system call is slow enough to share.
    result = shop.run(kernel_counts, "calls", mode="trace", metrics=f"{CLOCK}:u=1", dir="run")
    if "left out" in result.stderr:
        pytest.skip("PAPI does not know this processor")
    events = shop.events("run")
    counts = [event["counters"][f"{CLOCK}:u=1"] for event in events]
    assert counts == sorted(counts)
    inside = [after - before for event, before, after in zip(events, counts, counts[1:])
              if (event["event"], event["region"]) == ("enter", "quiet")]
    assert len(inside) == 9000 and min(inside) > 0
