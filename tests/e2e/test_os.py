"""TRACEFOLD_OS, without privileges, with perf_event_open and without."""
import os
import signal

import pytest

from harness import ALL_MODES, RESULT_FILES, launcher, messages_in
from otf2_checks import checked_archive

CORES = len(os.sched_getaffinity(0))
KEYS = ["blocked_seconds", "preempted_seconds", "page_faults", "migrations"]


@pytest.fixture(scope="module")
def confine(module_shop):
    return module_shop.build("gcc", "confine.c", wrapped=False)


@pytest.fixture(scope="module")
def program(module_shop):
    return module_shop.build("gcc", "off_core.c", "-g", "-pthread")


@pytest.fixture(scope="module")
def job(module_shop, mpi):
    if CORES < 2:
        pytest.skip("two ranks need two cores")
    binary = module_shop.build(f"mpicc.{mpi}", "off_core.c", "-g", "-pthread", "-DWITH_MPI")
    # A rank that yields hands its core to whatever else runs there.
    options = ["--bind-to", "none", "-x", "OMPI_MCA_mpi_yield_when_idle=0"] if mpi == "openmpi" else []
    return [*launcher(mpi, 2), *options], binary


def off_core(region):
    return region["blocked_seconds"] + region["preempted_seconds"]


@pytest.mark.parametrize("way", ["perf", "seccomp"])
def test_each_region_gets_its_own_share(shop, confine, program, way):
    result = shop.run(confine, way, program, "mixture", os="on", mode=ALL_MODES, timing="exact", dir="run")
    if way == "perf" and "falls back" in result.stderr:
        pytest.skip("this machine forbids perf_event_open")
    warnings = shop.json("report", "run")["warnings"]
    assert len(messages_in(result)) == len(warnings) == (way == "seccomp")
    assert all("perf_event_open is forbidden" in text and "getrusage and /proc" in text for text in warnings)

    regions = shop.regions("run")
    for name, on_core in map(str.split, result.stdout.splitlines()):
        seconds = regions[name]["inclusive_seconds"]
        assert off_core(regions[name]) == pytest.approx(seconds - float(on_core), abs=0.3 * seconds), name
    assert all(off_core(region) <= region["inclusive_seconds"] + 1e-9 for region in regions.values())
    assert 0.059 < regions["nap"]["blocked_seconds"] < 0.12
    assert 0.039 < regions["nap_in_thread"]["blocked_seconds"] < 0.1
    assert regions["doze"]["blocked_seconds"] > 500 * 40e-6
    assert regions["blink"]["blocked_seconds"] > 40 * 280e-6
    assert regions["quiet"]["blocked_seconds"] < 1e-3
    assert regions["contend"]["preempted_seconds"] > 0.03 and regions["contend"]["blocked_seconds"] < 0.005
    assert 1500 <= regions["touch"]["page_faults"] < 1550 and regions["nap"]["page_faults"] < 20
    assert regions["wander"]["migrations"] == (6 if CORES > 1 else 0) and regions["contend"]["migrations"] == 0

    for file in RESULT_FILES:
        assert [shop.regions(f"run/{file}")["mixture"][key] for key in KEYS] == \
            [regions["mixture"][key] for key in KEYS]
    checked_archive(shop, "run")
    table = shop.run("tracefold", "report", "run").stdout.partition("The kernel's share")[2]
    assert "preempted" in table and "contend" in table


def test_nodes_have_their_interrupts(shop, program):
    shop.run(program, "bare_fork", os="on", mode=ALL_MODES, dir="run")
    with open("/proc/stat") as stat:
        hard, soft = map(int, stat.readline().split()[6:8])
    nodes = [shop.json("report", f"run/{file}").get("nodes", []) for file in RESULT_FILES]
    assert nodes[0] == nodes[1] == nodes[2] and len(nodes[0]) == (hard + soft > 0)
    for node in nodes[0]:
        assert node["host"] == os.uname().nodename and node["cores"] == os.cpu_count()
        assert 0 <= node["interrupt_seconds"] <= (node["seconds"] + 0.02) * node["cores"]
        assert (node["hard_interrupt_seconds"] is None) == (hard == 0)


def test_a_run_without_it_has_none_of_the_keys(shop, program):
    shop.run(program, "bare_fork", dir="run")
    report = shop.json("report", "run")
    assert "nodes" not in report and not set(KEYS) & set(report["regions"][0])


def test_the_figures_survive_a_kill(shop, program):
    shop.run(program, "killed", os="on", mode=ALL_MODES, dir="run", status=-signal.SIGKILL)
    shop.run("tracefold", "recover", "run")
    assert all(shop.regions(f"run/{file}")["nap"]["blocked_seconds"] > 0.059 for file in RESULT_FILES)
    assert len({shop.regions(f"run/{file}")[program.name]["page_faults"] for file in RESULT_FILES}) == 1


def test_analyze_names_the_rank_that_lost_its_core(shop, confine, job, mpi):
    mpirun, binary = job
    way = "perf" if mpi == "openmpi" else "seccomp"
    result = shop.run(*mpirun, confine, way, binary, "crowded", os="on", mode=ALL_MODES, dir="run")
    assert len(messages_in(result)) <= 1
    assert len(shop.json("report", "run").get("nodes", [])) <= 1
    for file in RESULT_FILES:
        analysis = shop.json("analyze", f"run/{file}")
        [finding] = [each for each in analysis["findings"] if each["kind"] == "preempted_rank"]
        [victim] = [each for each in analysis["preempted_ranks"] if each["rank"] == 1]
        assert victim["computing_seconds"] > 0.12 and "something else took its core" in finding["text"]
        if len(analysis["preempted_ranks"]) > 1:
            continue  # This machine is busy.
        assert finding["text"].startswith("Rank 1") and finding == analysis["findings"][0]
        assert ("chiefly in work" in finding["text"]) == (file != "trace.tfold")
        assert "of waiting" in finding["text"]
        if file == "traces.otf2":
            assert "MPI_Barrier" in finding["text"]
            assert victim["waiting_seconds"] > 0.7 * analysis["wait_seconds"]["wait_at_barrier"]
    shop.run(*launcher(mpi, 2), "tracefold", "replay", "run")


def test_a_rank_with_more_work_is_not_excused(shop, job):
    mpirun, binary = job
    shop.run(*mpirun, binary, "uneven", os="on", mode="folded", timing="exact", dir="run")
    analysis = shop.json("analyze", "run")
    work = shop.regions("run")["work"]
    if work["preempted_seconds"] > 0.03:
        pytest.skip("this machine is busy")
    kinds = [finding["kind"] for finding in analysis["findings"]]
    assert "wait_at_barrier" in kinds and kinds[0] != "preempted_rank"
