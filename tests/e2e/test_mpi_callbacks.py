"""MPI inside MPI: the program's calls are recorded, and the library's are not."""
import pytest

from cases import record, record_and_replay
from harness import launcher


@pytest.fixture(scope="module")
def program(module_shop, mpi):
    return module_shop.build(f"mpicc.{mpi}", "callbacks.c")


def test_a_barrier_in_finalize_is_recorded_and_replayed_once(shop, mpi, program):
    record_and_replay(shop, mpi, 2, program, "barrier_in_finalize")
    assert shop.call_paths("run")["main/MPI_Finalize/meet/MPI_Barrier"] == 2
    _, counts = shop.run_counted(mpi, 2, "tracefold", "replay", "run")
    assert counts[0, "MPI_Barrier"]["calls"] == 1


def test_a_call_after_the_results_are_written_gets_a_warning(shop, mpi, program):
    record(shop, mpi, 2, program, "barrier_after_the_results", warning="MPI_Barrier after the results were written")


@pytest.mark.parametrize("wrapped", [True, False])
def test_a_message_from_a_callback_finds_its_receive(shop, mpi, wrapped):
    """Without the wrapper, the callback jumps to MPI_Ssend, which then seems to be called by the library."""
    program = shop.build(f"mpicc.{mpi}", "callbacks.c", wrapped=wrapped)
    assert record_and_replay(shop, mpi, 2, "tracefold", "run", program, "send_while_freeing").sent() == {(0, 1, 4): [4]}


def test_an_instrumented_reduction_operator_nests_in_the_call(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "own_reduction")
    assert archive.collectives(0) == [("ALLREDUCE", 4, 4)]
    assert shop.call_paths("run")["main/own_reduction/MPI_Allreduce/add/MPI_Type_size"] > 0


def test_romios_own_calls_are_not_the_programs(shop, mpi, program):
    regions = record(shop, mpi, 2, "env", "OMPI_MCA_io=romio321", program, "collective_write")
    assert {name.removeprefix("MPI_") for name in regions if name.startswith("MPI_")} == {
        "Init", "Comm_rank", "Comm_size", "File_open", "File_set_view", "File_write_at_all", "File_close", "Finalize"}
    assert regions["MPI_File_write_at_all"]["io_bytes_written"] == 8


def test_recording_goes_on_after_an_error_handler_jumps_out(shop, mpi, program):
    record(shop, mpi, 2, program, "error_handler_that_jumps")
    assert shop.call_paths("run")["main/error_handler_that_jumps/MPI_Barrier"] == 2
    assert "wall time" in shop.run(*launcher(mpi, 2), "tracefold", "replay", "run").stdout
