"""Steps, phases and effort over time, on a program that times its own drifting work."""
import json
from statistics import median

import pytest

from harness import ALL_MODES, BUILD, PROJECT, RESULT_FILES, launcher, line_of
from test_tfold_limits import PASSES, limited, sending, write

STEPS = 60
SOLVE = 'solve <&"\033>'
ALLREDUCE = f"drifting.c:{line_of('drifting.c', 'MPI_Allreduce')}"
WITHOUT_HOOKS = [f"-I{PROJECT}/include", f"-L{BUILD}/lib/tracefold/stub", "-ltracefold", f"-Wl,-rpath,{BUILD}/lib"]


@pytest.fixture(scope="module")
def runs(module_shop):
    """What each rank's steps took in each run, by the program's own clock."""
    shop = module_shop
    marked = shop.build("mpicc.openmpi", "drifting.c", "-g", "-DMARKED")
    bare = shop.build("mpicc.openmpi", "drifting.c", "-g", "-DMARKED", *WITHOUT_HOOKS, wrapped=False, suffix="-marked")
    plain = shop.build("mpicc.openmpi", "drifting.c", "-g", wrapped=False)
    (shop / "nothing.filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE * SCOREP_REGION_NAMES_END\n")
    took = {}
    for name, command, settings in [
            ("marked", [marked], {"timing": "exact"}), ("bare", [bare], {"timing": "exact"}),
            ("plain", ["tracefold", "run", plain], {"timing": "exact"}),
            ("marked-totals", [marked], {"mode": "folded", "filter": "nothing.filter"}),
            ("plain-totals", ["tracefold", "run", plain], {"mode": "folded"})]:
        shop.run(*launcher("openmpi", 2), *command, **{"mode": ALL_MODES, "dir": name} | settings)
        took[name] = [list(map(float, (shop / f"work.{rank}").read_text().split())) for rank in range(2)]
    return took


@pytest.mark.parametrize("run", ["marked", "bare"])
@pytest.mark.parametrize("file", RESULT_FILES)
def test_every_file_has_the_markers(module_shop, runs, run, file):
    regions = module_shop.regions(f"{run}/{file}")
    assert regions["tracefold_progress"]["visits"] == regions["tracefold_phase: check"]["visits"] == 2 * STEPS
    assert ("main" in regions) == (run == "marked")


@pytest.mark.parametrize("run", ["marked", "bare", "plain"])
@pytest.mark.parametrize("file", ["trace.tfold", "traces.otf2"])
def test_each_step_has_its_work_and_the_drift_is_found(module_shop, runs, run, file):
    effort = module_shop.json("analyze", f"{run}/{file}")["effort"]
    assert (effort["steps"], effort["steps_from"]) == (STEPS, "loop" if run == "plain" else "progress")
    assert effort["step_ranges"] == [[step, step] for step in range(2, STEPS + 1)]
    region = effort["regions"][0]
    assert (region["to"]["call"], region["phase"]) == ("MPI_Allreduce", None if run == "plain" else SOLVE)
    for rank, took in enumerate(runs[run]):
        errors = [abs(row[rank] - own) for row, own in zip(region["seconds_by_step"], took[1:])]
        assert median(errors) < 20e-6

    lost = sum(abs(first - second) for first, second in list(zip(*runs[run]))[1:])
    assert effort["drift"]["seconds"] == pytest.approx(lost, rel=0.2)
    assert "grows" in effort["drift"]["text"] and f"-{STEPS} (rank 1)" in effort["drift"]["text"]
    assert file == "traces.otf2" or effort["drift"]["source"].endswith(ALLREDUCE)


def test_the_text_has_the_finding_and_the_map(module_shop, runs):
    text = module_shop.run("tracefold", "analyze", "marked").stdout
    assert "60 steps, marked by tracefold_progress()" in text and "The imbalance grows" in text
    assert "  rank 1  |" in text and "\033" not in text
    findings = module_shop.json("analyze", "marked")["findings"]
    assert any("The imbalance grows" in finding["text"] for finding in findings)


def test_processes_that_share_the_ranks_give_the_same(module_shop, runs):
    shared = module_shop.run(*launcher("openmpi", 2), "tracefold", "analyze", "plain", "--json")
    assert json.loads(shared.stdout)["effort"] == module_shop.json("analyze", "plain")["effort"]


@pytest.mark.parametrize("run", ["marked-totals", "plain-totals"])
def test_histograms_give_totals_and_say_what_they_lack(module_shop, runs, run):
    effort = module_shop.json("analyze", run)["effort"]
    assert (effort["steps"], effort["step_ranges"], effort["drift"]) == (STEPS, [], None)
    region = effort["regions"][0]
    assert region["to"]["source"].endswith(ALLREDUCE) and "seconds_by_step" not in region
    assert region["seconds"] == pytest.approx(sum(map(sum, runs[run])), rel=0.1)
    assert region["seconds_by_rank"][1] > region["seconds_by_rank"][0]
    assert [phase["name"] for phase in effort["phases"][:1]] == ([SOLVE] if run == "marked-totals" else [])
    assert "step by step" in effort["needs_exact_timing"][0]
    assert "TRACEFOLD_TIMING=exact" in module_shop.run("tracefold", "analyze", run).stdout


def test_the_histograms_of_a_week_are_not_expanded(shop):
    write(shop, sending(PASSES, ranks=4))
    effort = json.loads(limited(shop, "analyze", "--json").stdout)["effort"]
    assert effort["steps"] == PASSES
    assert sum(region["seconds"] for region in effort["regions"]) == pytest.approx(4 * 5 * PASSES / 1e9)


def test_the_load_of_the_example_moves(shop):
    particles = shop.build("mpicc.openmpi", PROJECT / "examples/particles.c")
    shop.run(*launcher("openmpi", 2), particles, 200, mode="trace", dir="run")
    effort = shop.json("analyze", "run")["effort"]
    assert effort["steps"] == 200 and effort["phases"][0]["name"] == "push"
    assert "moves between ranks" in effort["drift"]["text"]


def test_markers_alone_are_recorded_without_mpi_or_hooks(shop):
    (shop / "alone.c").write_text("#include <tracefold/tracefold.h>\nint main(void) { tracefold_phase(0);"
                                  "for (int i = 0; i < 30000; ++i) tracefold_progress(); }")
    shop.run("gcc", "alone.c", "-o", "alone", *WITHOUT_HOOKS)
    shop.run("./alone", mode=ALL_MODES, timing="exact", throttle="on", dir="run")
    for file in RESULT_FILES:
        assert shop.regions(f"run/{file}")["tracefold_progress"]["visits"] == 30000
    effort = shop.json("analyze", "run")["effort"]
    assert (effort["steps"], effort["step_ranges"][-1][1], effort["regions"][0]["phase"]) == (30000, 30000, "(null)")
