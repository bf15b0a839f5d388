"""The three Fortran bindings, and the names of procedures."""
import pytest

from cases import record_and_replay
from harness import PROGRAMS, launcher, line_of

BINDINGS = ["MPIF_H", "USE_MPI", "USE_MPI_F08"]
CALLS = {"MPI_Sendrecv_replace": 20, **dict.fromkeys(
    "MPI_Init MPI_Comm_rank MPI_Comm_size MPI_Allreduce MPI_Comm_get_attr MPI_Comm_idup MPI_Wait MPI_Comm_set_name "
    "MPI_Comm_get_name MPI_Alltoallv MPI_Irecv MPI_Isend MPI_Waitall MPI_Barrier MPI_Finalize".split(), 2)}


def mpi_visits(shop):
    return {name: region["visits"] for name, region in shop.regions("run").items() if region["paradigm"] == "mpi"}


@pytest.mark.parametrize("wrapped", [True, False], ids=["wrapper", "run"])
@pytest.mark.parametrize("binding", BINDINGS)
def test_each_call_is_recorded_once_at_its_line(shop, mpi, binding, wrapped):
    program = shop.build(f"mpif90.{mpi}", "ring.F90", f"-D{binding}", "-g", wrapped=wrapped)
    archive = record_and_replay(shop, mpi, 2, *([] if wrapped else ["tracefold", "run"]), program)
    assert mpi_visits(shop) == CALLS
    assert archive.sent() == {(0, 1, 7): [4] * 10, (1, 0, 7): [4] * 10, (0, 1, 8): [8], (1, 0, 8): [8]}
    assert archive.collectives(0) == [("ALLREDUCE", 4, 4), ("ALLTOALLV", 8, 8), ("BARRIER", 0, 0)]
    sites = {event["site"] for event in shop.events("run") if event["region"] == "MPI_Isend" and "site" in event}
    assert sites == {f"{PROGRAMS / 'ring.F90'}:{line_of('ring.F90', 'MPI_Isend')}"}


@pytest.mark.parametrize("options", ["-O0", "-O2 -fno-inline", "-O2 -fno-inline -flto", "-O0 -g0"])
def test_procedures_have_the_names_of_the_source(shop, options):
    shop.run(*launcher("mpich", 2), shop.build("mpif90.mpich", "ring.F90", "-DUSE_MPI", *options.split()),
             mode="folded", dir="run")
    program = "MAIN__" if "-g0" in options else "ring"
    assert {path for path in shop.call_paths("run") if "MPI_" not in path} == {
        "main", f"main/{program}", *(f"main/{program}/{name}" for name in
                                     ["ring_steps::pass_on", "add_up", "ring_steps::meet",
                                      "look_around_" if "-g0" in options else "look_around"])}
    if "-g0" not in options:
        step = shop.regions("run")["ring_steps::pass_on"]
        assert (step["file"], step["line"]) == (str(PROGRAMS / "ring.F90"), line_of("ring.F90", "subroutine pass_on"))


def test_fortran_that_arrives_through_dlopen(shop, mpi):
    library = shop.build(f"mpif90.{mpi}", "ring.F90", "-DUSE_MPI_F08", "-shared", "-fPIC", wrapped=False)
    script = f"import ctypes; ctypes.CDLL({str(library)!r}).main(0, None)"
    shop.run(*launcher(mpi, 2), "tracefold", "run", "/usr/bin/python3", "-c", script, dir="run")
    assert mpi_visits(shop) == CALLS
