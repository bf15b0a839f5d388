"""Arguments that are special, or mean nothing on some ranks."""
import pytest
from otf2 import events as records

from cases import operations, record, record_and_replay
from otf2_checks import COLLECTIVES, SENDS, checked_archive, members


@pytest.fixture(scope="module")
def program(module_shop, mpi):
    return module_shop.build(f"mpicc.{mpi}", "arguments.c")


def test_in_place_counts_come_from_the_receiving_side(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 4, program, "in_place")
    assert archive.collectives(1) == [("ALLGATHER", 12, 12), ("ALLTOALLV", 24, 24), ("ALLTOALLW", 24, 24),
                                      ("REDUCE_SCATTER", 32, 24)]


def test_garbage_off_the_root_is_not_stored(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 4, program, "garbage_off_the_root")
    assert archive.collectives(0) == [("GATHERV", 4, 40), ("SCATTERV", 40, 4)] * 200
    assert archive.collectives(2) == [("GATHERV", 12, 0), ("SCATTERV", 0, 12)] * 200
    assert shop.json("info", "run")["parts"]["graph"] < 300
    assert "loop 200x" in shop.run("tracefold", "dump", "--loops", "--rank", 2, "run").stdout


def test_no_message_goes_to_or_comes_from_nobody(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 4, program, "walls")
    assert archive.sent() == {key: [4] * 10 for rank in range(3) for key in [(rank, rank + 1, 1), (rank + 1, rank, 2)]}
    assert shop.regions("run")["MPI_Isend"]["visits"] == 40
    assert [set(operations(shop, "send", "peer", rank=rank)) for rank in range(4)] == [{(1,)}, {(2,)}, {(3,)}, {(-2,)}]


def test_wildcards_keep_what_was_posted_and_what_matched(shop, mpi, program):
    record_and_replay(shop, mpi, 4, program, "wildcards")
    assert sorted(operations(shop, "receive", "peer", "tag", "bytes", "capacity", "wildcards", rank=0)) == \
        [(rank, 10 + rank, 12 * rank, 400, 3) for rank in (1, 2, 3)]
    assert operations(shop, "receive_start", "peer", "tag", rank=0) == [(-1, -1)] * 3
    assert sorted(operations(shop, "receive_done", "peer", "tag", "bytes", rank=0)) == \
        [(rank, 20 + rank, 20 * rank) for rank in (1, 2, 3)]


def test_a_matched_receive_has_the_communicator_of_its_probe(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 4, program, "matched_probes")
    assert archive.sent() == {(0, 3, 1): [8], (0, 3, 2): [12]}
    assert [event.sender for event in archive.of_rank(3, (records.MpiRecv, records.MpiIrecv))] == [3, 3]


def test_an_intercommunicator_has_one_definition_and_one_root(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 4, program, "intercommunicator")
    [(inter, sender, receiver, _)] = archive.messages(SENDS)
    assert (members(inter, 0), sender, receiver) == ([0, 1, 2, 3], 0, 3)
    assert [archive.collectives(rank)[:3] for rank in range(3)] == [
        [("BCAST", 0, 8), ("BCAST", 0, 4), ("ALLGATHERV", 12, 24)],
        [("BCAST", 0, 0), ("BCAST", 0, 0), ("ALLGATHERV", 4, 4)],
        [("BCAST", 8, 0), ("BCAST", 4, 0), ("ALLGATHERV", 8, 4)]]
    assert {event.root for rank in range(4) for event in archive.of_rank(rank, COLLECTIVES)[:2]} == {2}
    assert [operations(shop, "collective", "root", rank=rank)[0] for rank in range(4)] == [(1,), (-2,), (-3,), (-2,)]


def test_sizes_above_4_gib(shop, mpi, program):
    assert record(shop, mpi, 2, program, "huge_broadcast")["MPI_Bcast"]["bytes_received"] == 10 << 30
    assert checked_archive(shop, "run").collectives(1) == [("BCAST", 5 << 30, 5 << 30)]


def test_neighbourhood_collectives_count_real_neighbours(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 4, program, "neighbours")
    assert archive.collectives(0) == [("ALLGATHER", 4, 4), ("ALLGATHERV", 8, 8), ("ALLTOALLW", 8, 8),
                                      ("ALLTOALL", 36, 36), ("ALLTOALLV", 4, 16)]
    assert archive.collectives(2) == [("ALLGATHER", 8, 8), ("ALLGATHERV", 16, 16), ("ALLTOALLW", 16, 16),
                                      ("ALLTOALL", 12, 12), ("ALLTOALLV", 12, 8)]
