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
