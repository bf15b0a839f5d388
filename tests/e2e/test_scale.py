"""How a folded trace grows with steps and ranks, and what folding takes when nothing repeats."""
import pytest

from harness import ALL_MODES, PROJECT, launcher


@pytest.fixture(scope="module")
def heat(module_shop):
    return module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c")


@pytest.fixture(scope="module")
def patterns(module_shop):
    return module_shop.build("mpicc.openmpi", "patterns.c")


@pytest.fixture(scope="module")
def random_calls(module_shop):
    return module_shop.build("mpicc.openmpi", "random_calls.c")


@pytest.mark.parametrize("pattern", ["ring", "skipping2", "lifetimes"])
def test_a_hundred_times_the_steps_leave_the_structure_as_it_is(shop, patterns, pattern):
    sizes = []
    for steps in (200, 20000):
        shop.run(*launcher("openmpi", 2), patterns, pattern, steps, mode="folded", dir=steps)
        sizes.append(shop.json("info", steps)["bytes"]["structure"])
    assert sizes[1] <= sizes[0] * 1.05


def test_periodic_work_shows_with_its_period(shop, patterns):
    shop.run(*launcher("openmpi", 2), patterns, "ring", 1000, mode="folded", dir="run")
    loops = shop.run("tracefold", "dump", "--loops", "--rank", 0, "run").stdout
    assert "loop 10x" in loops and "loop 100x" in loops and "[50 of 1000 times, once every 20 passes]" in loops


def test_walls_and_rows_take_little_more_on_64_ranks_than_on_16(shop, patterns):
    for pattern in ("skipping3", "rows"):
        sizes = []
        for ranks in (16, 64):
            shop.run(*launcher("openmpi", ranks), patterns, pattern, 10, mode="folded", dir=f"{pattern}{ranks}")
            sizes.append(shop.json("info", f"{pattern}{ranks}")["bytes"]["structure"])
        assert sizes[1] <= sizes[0] * 1.1, pattern


def test_64_ranks_give_the_same_totals_in_all_files_and_replay(shop, heat):
    _, counts = shop.run_counted("openmpi", 64, "tracefold", "run", heat, 40, 8, mode=ALL_MODES, dir=64)
    shop.run("otf2-print", "--silent", "-Werror", "64/traces.otf2")
    assert shop.regions("64/profile.cubex") == shop.regions("64/trace.tfold") == shop.regions("64/traces.otf2")
    assert shop.json("report", "64/profile.cubex")["seconds"] == shop.json("report", "64/trace.tfold")["seconds"]
    assert shop.run_counted("openmpi", 64, "tracefold", "replay", 64)[1] == counts


@pytest.mark.parametrize("timing", ["histogram", "exact"])
def test_histograms_hold_the_samples_of_the_trace(shop, heat, timing):
    shop.run(*launcher("openmpi", 3), heat, 100, 8, mode="trace,folded", timing=timing, dir="run")
    samples, entered = [], None
    for event in shop.events("run/traces.otf2"):
        if event.get("region") == "MPI_Allreduce" and event["event"] == "enter":
            entered = event["time"]
        elif event.get("region") == "MPI_Allreduce" and event["event"] == "leave":
            samples.append((round((event["time"] - entered) * 1e9), event["rank"]))
    groups = [found for found in shop.json("report", "run/trace.tfold")["histograms"]
              if found["callpath"][-1] == "MPI_Allreduce"]
    assert sum(group["count"] for group in groups) == len(samples) > 8
    assert sum(round(group["seconds"] * 1e9) for group in groups) == sum(time for time, _ in samples)
    for extreme, pick in (("min", min), ("max", max)):
        time, rank = pick((round(group[f"{extreme}_seconds"] * 1e9), group[f"{extreme}_rank"]) for group in groups)
        assert time == pick(samples)[0] and (time, rank) in samples
    assert all(sum(part["count"] for part in group["bins"]) == group["count"] for group in groups)
    assert " bins " in shop.run("tracefold", "report", "run/trace.tfold").stdout
    assert " bins " in shop.run("tracefold", "dump", "--loops", "run").stdout


@pytest.mark.parametrize("kind, calls", [("paths", 150_000), ("order", 2_000_000), ("sizes", 2_000_000)])
def test_random_calls_stay_within_the_memory_cap(shop, random_calls, kind, calls):
    peak = {mode: int(shop.run(*launcher("openmpi", 1), random_calls, kind, calls, mode=mode, dir=mode,
                               folding_memory="16MiB").stdout.split()[1]) for mode in ("off", "folded")}
    # The rest of the recorder, its symbols and its spool take a few MiB too.
    assert peak["folded"] - peak["off"] < (16 + 8) * 1024
    assert shop.json("info", "folded")["events"] > 2 * calls


@pytest.mark.parametrize("kind, calls", [("paths", 40_000), ("order", 2_000_000), ("sizes", 1_500_000)])
@pytest.mark.parametrize("mode, timing", [("trace", "exact"), ("folded", "histogram"), ("folded", "exact")])
def test_a_thread_takes_under_16_mib_with_its_final_write(shop, random_calls, kind, calls, mode, timing):
    off, on = (int(shop.run(*launcher("openmpi", 1), random_calls, kind, calls, mode=each, timing=timing, dir=each,
                            folding_memory="10MiB").stdout.split()[1]) for each in ("off", mode))
    assert on - off < 16 * 1024
    assert shop.json("info", mode)["events"] > 2 * calls


@pytest.mark.parametrize("timing", ["histogram", "exact"])
def test_a_thread_that_spills_loses_nothing(shop, random_calls, timing):
    shop.run(*launcher("openmpi", 2), random_calls, "paths", 3000, mode=ALL_MODES, timing=timing, dir="run",
             folding_memory="1MiB", metrics="perf::PAGE-FAULTS")
    assert "stretch 3 of" in shop.run("tracefold", "dump", "--loops", "--rank", 1, "run").stdout
    assert shop.regions("run/profile.cubex") == shop.regions("run/trace.tfold")
    keys = ["rank", "event", "region"] + ["time"] * (timing == "exact")
    folded, traced = ([[event[key] for key in keys] for event in shop.events(f"run/{name}")]
                      for name in ("trace.tfold", "traces.otf2"))
    assert folded == traced


def test_stretches_that_the_disk_refuses_stay_in_memory(shop, random_calls):
    result = shop.run(*launcher("openmpi", 1), "sh", "-c", f"ulimit -f 12000; exec {random_calls} paths 300000",
                      mode="folded", folding_memory="4MiB", dir="run")
    info = shop.json("info", "run")
    assert "the journal could not be kept" in result.stderr and info["complete"] and info["events"] > 600_000
