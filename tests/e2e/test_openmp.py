"""OpenMP's constructs, under GCC's runtime and LLVM's."""
import signal
from collections import Counter

import pytest

from harness import ALL_MODES, launcher, line_of, messages_in
from thread_checks import Threads, printed_records

RUN = ["tracefold", "run"]


@pytest.fixture(scope="module", params=["gcc", "clang"])
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def plain(module_shop, compiler):
    return module_shop.build(compiler, "openmp.c", "-fopenmp", "-g", wrapped=False)


@pytest.fixture(autouse=True)
def sleeping_threads(shop):
    shop.environment["OMP_WAIT_POLICY"] = "passive"


def record(shop, *command, **settings):
    assert messages_in(shop.run(*command, **{"mode": ALL_MODES, "dir": "run"} | settings)) == []


def visits(shop, run="run"):
    """By construct, wherever it is."""
    counts = Counter()
    for name, region in shop.regions(run).items():
        counts[name.removeprefix("!$omp ").split(" @")[0]] += region["visits"]
    return counts


def test_teams_work_sharing_and_barriers(shop, plain):
    record(shop, *RUN, plain, "sharing", 4, timing="exact")
    threads = Threads(shop, "run").check_times()
    assert threads.counts["ThreadFork"] == 8 and threads.counts["ThreadTeamBegin"] == 4 * (3 + 2)
    assert threads.names()[:3] == ["Master thread", "OMP thread 1", "OMP thread 2"]
    counts = visits(shop)
    assert (counts["for"], counts["sections"], counts["ordered"], counts["ordered sblock"]) == (4 * 11, 12, 16, 16)
    assert shop.regions("run")[f"!$omp parallel @openmp.c:{line_of('openmp.c', '/* sharing */')}"]["visits"] == 12
    assert visits(shop, "run/traces.otf2") == visits(shop, "run/trace.tfold") == counts


def test_locks_and_critical_constructs(shop, plain):
    record(shop, *RUN, plain, "locks", 50)
    assert Threads(shop, "run").check_times().acquisitions() == [500] * 4
    counts = visits(shop)
    assert (counts["critical"], counts["critical sblock"], counts["omp_unset_nest_lock"]) == (1000, 1000, 1000)


def test_tasks_survive_export_and_import(shop, plain):
    record(shop, *RUN, plain, "tasks", 3, timing="exact")
    assert Threads(shop, "run").check_times().counts["ThreadTaskComplete"] == visits(shop)["task"] == 3 * 31
    shop.run("tracefold", "export", "run/trace.tfold", "--to", "otf2", "-o", "exported")
    assert shop.run("tracefold", "import", "run/traces.otf2", "-o", "imported.tfold").stderr == ""
    shop.run("tracefold", "export", "imported.tfold", "--to", "otf2", "-o", "again")
    recorded = printed_records(shop, "run/traces.otf2")
    assert printed_records(shop, "exported/traces.otf2") == recorded == printed_records(shop, "again/traces.otf2")

    def operations(run):
        return [(event["thread"], event["event"], event.get("generation"), event.get("index"))
                for event in shop.events(run) if event["event"].startswith(("task_", "team_"))]

    assert operations("run/traces.otf2") == operations("run/trace.tfold")


def test_an_export_from_histograms_names_the_tasks(shop, plain):
    record(shop, *RUN, plain, "tasks", 3, mode="folded")
    shop.run("tracefold", "export", "run", "--to", "otf2", "-o", "exported")
    assert Threads(shop, "exported").counts["ThreadTaskComplete"] == 3 * 31


def test_a_recursion_of_tasks_has_few_call_paths(shop, plain):
    record(shop, *RUN, plain, "recursion", 21, mode="profile")
    assert visits(shop)["task"] == 35420 and (shop / "run/profile.cubex").stat().st_size < 1_000_000


def test_detached_and_untied_tasks(shop, plain):
    record(shop, *RUN, plain, "rare_tasks")
    assert Threads(shop, "run", is_whole=False).counts["ThreadTaskCreate"] == 21


def test_nested_teams_of_changing_sizes(shop, plain):
    record(shop, *RUN, plain, "nested", 9)
    threads = Threads(shop, "run").check_times()
    assert (threads.counts["ThreadFork"], threads.counts["ThreadTeamBegin"]) == (9 + 18, 18 + 36)


def test_a_cancelled_region(shop, plain):
    record(shop, "env", "OMP_CANCELLATION=true", *RUN, plain, "cancelled")
    assert Threads(shop, "run").counts["ThreadTeamEnd"] == 3


@pytest.mark.parametrize("case", ["locks", "sizes"])
def test_a_longer_loop_gives_no_more_structure(shop, plain, case):
    def structure(rounds):
        record(shop, *RUN, plain, case, rounds, mode="folded", dir=rounds)
        return shop.json("info", rounds)["bytes"]["structure"]

    assert structure(3000) <= structure(30) + 32


def test_a_kill_and_an_excerpt_leave_the_records_in_pairs(shop, plain):
    shop.run(*RUN, plain, "killed", 20, mode=ALL_MODES, timing="exact", dir="run", status=-signal.SIGKILL)
    shop.run("tracefold", "recover", "run")
    threads = Threads(shop, "run", is_whole=False)
    assert threads.acquisitions() == [200, 200, 200, 201]
    assert f"!$omp parallel @openmp.c:{line_of('openmp.c', 'raise(SIGKILL)') - 2}" in shop.regions("run")
    start = threads.archive.definitions.clock_properties.global_offset
    first, last = (next(iter(threads.holds.values()))[order][0] - start + 1 for order in (55, 155))
    shop.run("tracefold", "export", "run", "--to", "otf2", "-o", "part", "--from", f"{first}ns", "--to-time", f"{last}ns")
    assert 0 < Threads(shop, "part", is_whole=False).acquisitions()[0] < 200


def test_the_setting_turns_it_off(shop, plain):
    shop.run(*RUN, plain, "locks", threads="pthread", dir="run")
    assert len(shop.regions("run")) == 1


def test_fortran(shop):
    program = shop.build("gfortran", "openmp.f90", "-fopenmp", "-g")
    assert shop.run(program, mode=ALL_MODES, dir="run").stdout.split() == ["55", "2", "2"]
    threads = Threads(shop, "run").check_times()
    assert threads.acquisitions() == [2, 10] and threads.counts["ThreadTaskComplete"] == 2
    assert visits(shop)["omp_set_lock"] == visits(shop)["for"] == 2


def test_with_mpi_and_replayed(shop, mpi):
    program = shop.build(f"mpicc.{mpi}", "openmp.c", "-fopenmp", "-g", "-DWITH_MPI",
                         underlying="clang" if mpi == "mpich" else "gcc")
    record(shop, *launcher(mpi, 2), program, "locks", 5)
    threads = Threads(shop, "run").check_times()
    threads.archive.check_for_scalasca()
    assert threads.names() == ["Master thread", "OMP thread 1"] * 2
    assert threads.acquisitions() == [50] * 8 and not any("pthread" in name for name in shop.regions("run"))
    # The worker never runs again after its last region, which ends with its master's.
    for by_location in threads.stays.values():
        master, worker = (stays[-1][-1] for stays in by_location.values())
        assert abs(master - worker) < 1000
    _, counts = shop.run_counted(mpi, 2, "tracefold", "replay", "run")
    assert counts[1, "MPI_Allreduce"]["calls"] == 5
