"""MPI_THREAD_MULTIPLE, and programs that are built with a sanitizer."""
from collections import defaultdict

import pytest

from cases import record
from harness import BUILD_SANITIZER
from otf2_checks import checked_archive

BUILDS = [("gcc", "")] if BUILD_SANITIZER else \
    [("gcc", ""), ("gcc", "thread"), ("gcc", "address"), ("clang", ""), ("clang", "thread")]


@pytest.fixture(scope="module", params=BUILDS, ids="-".join)
def program(module_shop, mpi, request):
    compiler, sanitizer = request.param
    options = [f"-fsanitize={sanitizer}"] if sanitizer else []
    return module_shop.build(f"mpicc.{mpi}", "threads.c", "-pthread", "-g", *options, underlying=compiler)


def by_thread(shop, rank):
    threads = defaultdict(list)
    for event in shop.events("run", "--rank", rank):
        threads[event["thread"]].append(event)
    return threads


def test_each_thread_has_its_own_messages(shop, mpi, program):
    assert record(shop, mpi, 2, program, "exchanges")["round"]["visits"] == 2 * 4 * 200
    archive = checked_archive(shop, "run", for_scalasca=False)
    assert archive.sent() == {(rank, 1 - rank, tag): [4 * (tag + 1)] * 200 for rank in (0, 1) for tag in range(4)}
    assert archive.open_requests(0) == set()
    tags = [{event["tag"] for event in events if "tag" in event} for events in by_thread(shop, 0).values()]
    assert sorted(map(sorted, tags)) == [[], [0], [1], [2], [3]]


def test_a_request_completes_in_another_thread(shop, mpi, program):
    record(shop, mpi, 2, program, "handed_to_another_thread")
    assert checked_archive(shop, "run", for_scalasca=False).sent() == {(0, 1, 7): [4], (1, 0, 7): [4]}
    kinds = [[event["event"] for event in events if "tag" in event] for events in by_thread(shop, 0).values()]
    assert kinds[0] == ["receive_start"] and sorted(kinds[1:]) == [["receive_done"], ["send"]]


def test_another_thread_may_free_the_handles_of_a_blocking_call(shop, mpi, program):
    record(shop, mpi, 2, program, "freed_during_a_call")
    assert checked_archive(shop, "run", for_scalasca=False).sent()[0, 1, 1] == [40]


def test_a_write_completes_in_another_thread(shop, mpi, program):
    assert record(shop, mpi, 2, program, "write_completed_by_an_earlier_thread")["MPI_Wait"]["io_bytes_written"] == 8


def test_a_call_from_a_destructor_of_thread_data(shop, mpi, program):
    record(shop, mpi, 2, program, "call_as_a_thread_ends")
    assert shop.call_paths("run")["say_goodbye/MPI_Barrier"] == 2


def test_the_thread_that_starts_mpi_stands_for_the_rank(shop, mpi, program):
    record(shop, mpi, 2, program, "started_by_another_thread")
    assert checked_archive(shop, "run").collectives(1) == [("BARRIER", 0, 0)]


def test_a_thread_may_be_busy_while_the_files_are_written(shop, mpi, program):
    """Only one thread is in MPI here, so ThreadSanitizer may also watch the libraries that are not built for it."""
    regions = record(shop, mpi, 2, "env", *([] if BUILD_SANITIZER else ["TSAN_OPTIONS=detect_deadlocks=0"]), program,
                     "busy_during_finalize")
    assert 0 <= regions["busy"]["visits"] - regions["tick"]["visits"] <= 2
