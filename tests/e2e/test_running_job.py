"""What can be asked while a job runs: tracefold_view from inside, and `top` from outside."""
import json
import os
import re
import sys

import pytest

import mortal
from harness import BUILD, PROJECT, launcher, messages_in

MODES = ["profile", "trace", "folded"]


@pytest.fixture(scope="module")
def views(module_shop, mpi):
    return [*launcher(mpi, 2), module_shop.build(f"mpicc.{mpi}", "views.c", "-pthread")]


@pytest.mark.parametrize("mode", MODES)
def test_a_view_has_each_ranks_time_so_far(shop, views, mode):
    result = shop.run(*views, mode=mode, dir="run")
    assert messages_in(result) == []
    lines = {(region, int(rank)): list(map(float, figures))
             for region, rank, *figures in map(str.split, result.stdout.splitlines())}
    assert len(lines) == 10
    for (region, rank), (*seconds, least, most) in lines.items():
        assert seconds == lines[region, 1 - rank][:2]
        assert 0.999 * least <= seconds[1 - rank] <= 1.001 * most, region
    assert lines["nowhere", 0][:2] == [0, 0]
    regions = shop.regions("run")
    for region in ("closed", "recurse", "shared"):
        assert sum(lines[region, 0][:2]) == pytest.approx(regions[region]["inclusive_seconds"], rel=1e-6)
    assert regions["MPI_Allgather"]["visits"] == 10
    assert len(os.listdir(shop / "run")) == (4 if mode == "trace" else 2)


def test_a_view_is_all_zeros_when_nothing_is_recorded(shop, views):
    result = shop.run(*views, mode="off")
    assert {float(seconds) for line in result.stdout.splitlines() for seconds in line.split()[2:4]} == {0}


def test_a_view_from_fortran(shop, mpi):
    (shop / "view.f90").write_text("""program view
  use mpi
  implicit none
  include 'tracefold/tracefold.inc'
  double precision :: seconds(2)
  integer :: error, rank
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 1) call tracefold_region_begin('only one')
  if (rank == 1) call tracefold_region_end('only one')
  call tracefold_view('only one  ', MPI_COMM_WORLD, seconds, error)
  if (rank == 0) print '(I0, 2L2)', error, seconds > 0
  call tracefold_view('only one' // char(0), MPI_COMM_WORLD, seconds, error)
  if (rank == 0) print '(I0, 2L2)', error, seconds > 0
  call MPI_Finalize(error)
end program
""")
    program = shop.build(f"mpif90.{mpi}", shop / "view.f90")
    assert shop.run(*launcher(mpi, 2), program).stdout == 2 * "0 F T\n"


@pytest.mark.skipif(not (BUILD / "lib/tracefold/python/tracefold/_native.abi3.so").exists(), reason="no Python")
def test_a_view_from_python_says_what_it_lacks(shop):
    script = """from mpi4py import MPI
MPI.COMM_WORLD.Barrier()
import time, tracefold
with tracefold.region("nap"): time.sleep(0.02 * MPI.COMM_WORLD.rank)
seconds = tracefold.view("nap")
assert len(seconds) == 2 and seconds[1] >= 0.02
assert tracefold.view("nap", MPI.COMM_SELF) == [seconds[MPI.COMM_WORLD.rank]]
tracefold.view("MPI_Init_thread")
"""
    result = shop.run(*launcher("openmpi", 2), "tracefold", "run", sys.executable, "-c", script, mode="folded")
    assert ["lacks the visits of 'MPI_Init_thread'" in line for line in messages_in(result)] == [True]


def test_the_example_moves_work_to_the_idle_rank(shop):
    program = shop.build("mpicc.mpich", PROJECT / "examples/rebalance.c")
    output = shop.run(*launcher("mpich", 2), program, 4, 2000, mode="folded").stdout
    cells = list(map(int, re.findall(r"rank 0 has (\d+) cells", output)))
    # Rank 0 starts with an eighth of the work. It has half with 1,587 cells.
    assert len(cells) == 4 and cells[0] == 1000 and max(cells) > 1200
    assert output.splitlines()[-1] == shop.run(*launcher("mpich", 2), program, 1, 2000, mode="off").stdout.strip()


@pytest.fixture(scope="module")
def lopsided(module_shop):
    return [*launcher("mpich", 2), module_shop.build("mpicc.mpich", "lopsided.c")]


def top(shop, *options):
    return json.loads(shop.run("tracefold", "top", "run", "--json", *options).stdout)


def shares(view):
    return {region["name"]: region["share"] for region in view["regions"]}


@pytest.mark.parametrize("mode", MODES)
def test_top_follows_a_running_job(shop, lopsided, mode):
    job = shop.start(*lopsided, mode=mode, dir="run")
    try:
        mortal.wait_until((shop / "started").exists)
        mortal.wait_until(lambda: shares(top(shop)).get("early", {"max": 0})["max"] > 0.5)
        view = top(shop)
        assert (view["state"], view["ranks"], shares(view)["early"]["max_rank"]) == ("running", 2, 1)
        assert next(region for region in view["regions"] if region["name"] == "early")["imbalance"] > 1.99
        assert view["outside_mpi"]["max_rank"] == 1 and view["load_balance"] < 0.85

        (shop / "later").touch()
        mortal.wait_until(lambda: "late" in shares(top(shop)))
        recent = {}

        def covers_only_the_late_part():
            recent.update(top(shop, "--count", 3, "--interval", 0.15))
            return "early" not in shares(recent)
        mortal.wait_until(covers_only_the_late_part)
        assert shares(recent)["late"]["max_rank"] == 0 and recent["window_seconds"] < recent["seconds"]
        assert re.search(r"running\n(warning.*\n)*Load balance \d+", shop.run("tracefold", "top", "run").stdout)
        watcher = shop.start("tracefold", "top", "run", "--count", 0, "--interval", 0.1)
    finally:
        (shop / "later").touch()
        (shop / "stop").touch()
        result = shop.finish(job)
    assert result.stderr == "" and shop.json("report", "run")["complete"]
    assert re.findall(r", (\w+)\n", shop.finish(watcher).stdout)[-1] == "finished"
    assert {region["name"]: region["visits"] for region in top(shop)["regions"]}["late"] == \
        shop.regions("run")["late"]["visits"]


@pytest.mark.parametrize("words, cause", [(["absent"], "absent"), ([".", "--interval", "soon"], "--interval 'soon'")])
def test_top_names_the_cause_of_bad_input(shop, words, cause):
    assert cause in shop.run("tracefold", "top", *words, status=2).stderr
