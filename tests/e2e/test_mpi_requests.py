"""The lives of requests, and what MPI 4 has added."""
import pytest
from otf2 import events as records

from cases import operations, record, record_and_replay
from harness import ALL_MODES, BUILD_SANITIZER, launcher, messages_in
from otf2_checks import SENDS, checked_archive


@pytest.fixture(scope="module")
def program(module_shop, mpi):
    return module_shop.build(f"mpicc.{mpi}", "requests.c")


@pytest.fixture(scope="module")
def mpi4(module_shop):
    return module_shop.build("mpicc.mpich", "mpi4.c")


def both_ways(tag, lengths):
    return {(0, 1, tag): lengths, (1, 0, tag): lengths}


def claims_all_communication(shop):
    anchor = shop.run("otf2-print", "--show-info", "run/traces.otf2").stdout.split()
    return {"true": True, "false": False}[anchor[anchor.index("OTF2::MPI_COMMUNICATION_COMPLETE") + 3]]


def test_a_persistent_request_has_one_message_for_each_start(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "persistent")
    assert archive.sent() == both_ways(3, [4] * 100)
    assert archive.open_requests(0) == set() and claims_all_communication(shop)


def test_a_persistent_request_may_change_its_handle(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "restarted_while_under_way")
    assert archive.sent() == both_ways(4, [100000] * 5) and archive.open_requests(0) == set()
    assert operations(shop, "release", "handle", rank=0) == [(0,)]


def test_a_persistent_collective_counts_at_each_start(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "persistent_collectives")
    assert archive.collectives(0) == [("ALLREDUCE", 8, 8), ("GATHERV", 4, 12)] * 7
    assert [value for region, value in operations(shop, "argument", "region", "value", rank=0)
            if region == "MPI_Startall"] == [4, 8] * 7


def test_the_status_says_whether_a_cancel_took_effect(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "cancels")
    assert archive.sent() == both_ways(2, [4])
    assert [event.request_id for event in archive.of_rank(0, records.MpiRequestCancelled)] == [1]
    assert operations(shop, "cancel", "request", rank=0) == [(1,), (2,)]


def test_requests_that_share_a_handle_complete_once_each(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "shared_handles")
    assert [event.request_id for event in archive.of_rank(0, records.MpiIsendComplete)] == list(range(8, 0, -1))
    waits = [event["event"] for event in shop.events("run", "--rank", 0) if event["region"] == "MPI_Wait"]
    with_message, without = ["enter", "send_done", "leave"], ["enter", "leave"]
    assert waits == with_message * 2 + without + with_message * 4 + without + with_message * 2


@pytest.mark.skipif(BUILD_SANITIZER != "", reason="a sanitizer holds on to freed memory")
def test_freed_sends_leave_nothing_behind(shop, mpi, program):
    """The program itself checks that its memory stays flat."""
    regions = record(shop, mpi, 2, program, "freed_while_active")
    assert regions["MPI_Issend"]["bytes_sent"] == regions["MPI_Recv"]["bytes_received"] == 400000
    events = shop.run("otf2-print", "--location", 0, "run/traces.otf2").stdout
    assert (events.count("MPI_ISEND_COMPLETE"), events.count("MPI_IRECV ")) == (0, 1000)


def test_a_freed_receive_is_said_to_be_missing(shop, mpi, program):
    record(shop, mpi, 2, program, "freed_receive", warning="freed before it completed")
    assert not claims_all_communication(shop)


def test_a_completion_that_get_status_saw_is_not_repeated(shop, mpi, program):
    assert record_and_replay(shop, mpi, 2, program, "status_without_completion").sent() == both_ways(6, [4])
    assert operations(shop, "receive_done", "region", "bytes", rank=0) == [("MPI_Request_get_status", 4)]


def test_a_failed_request_does_not_hide_the_others(shop, mpi, program):
    record(shop, mpi, 2, program, "one_of_two_fails", warning="MPI_Waitall returned an error")
    assert operations(shop, "receive_done", "tag", "bytes", rank=0) == [(1, 4)]
    assert not claims_all_communication(shop)


def test_a_generalized_request_is_no_message(shop, mpi, program):
    assert record_and_replay(shop, mpi, 2, program, "generalized").sent() == {}
    assert shop.call_paths("run")["main/generalized/MPI_Wait/query/MPI_Status_set_elements"] == 2


def test_comm_idup_does_not_block(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "copy_without_blocking")
    assert archive.sent() == {(0, 1, 1): [4], **both_ways(2, [4])}
    assert len(archive.definitions.comms) == 3


def test_reused_handles_get_new_definitions(shop, mpi, program):
    archive = record_and_replay(shop, mpi, 2, program, "reused_handles")
    assert archive.sent() == {key: value for tag in range(1, 21) for key, value in both_ways(tag, [4 * tag]).items()}
    assert len({comm for comm, *_ in archive.messages(SENDS)}) == 20


def test_thousands_of_handles_keep_their_own_facts(shop, mpi, program):
    record(shop, mpi, 1, program, "thousands_of_handles")
    comms = [created for created, in operations(shop, "comm_create", "created", rank=0)]
    messages = [(comms[100 * turn + tag % 100], tag, 4 * (2 + (tag + turn) % 7))
                for turn in range(2) for tag in range(1500)]
    assert len(set(comms)) == 200
    assert operations(shop, "send_start", "comm", "tag", "bytes", rank=0) == messages
    assert operations(shop, "receive_done", "comm", "tag", "bytes", rank=0) == messages
    assert operations(shop, "send_done", "request", rank=0) == operations(shop, "send_start", "request", rank=0)
    assert operations(shop, "layout", "block", "stride", rank=0) == [(4, 8)] * 1500


def test_a_copy_may_outlive_its_parent(shop, mpi, program):
    assert record_and_replay(shop, mpi, 2, program, "copy_outlives_its_parent").collectives(0) == [("BARRIER", 0, 0)]


def test_a_handle_that_is_reused_out_of_sight_gets_a_new_definition(shop, mpi, program):
    assert record_and_replay(shop, mpi, 2, program, "freed_out_of_sight").sent() == both_ways(1, [4])


def test_matched_messages_may_be_received_in_any_order(shop, mpi, program):
    record_and_replay(shop, mpi, 2, program, "received_in_another_order_than_probed")
    assert operations(shop, "receive", "bytes", rank=1) == [(12000,), (8000,), (4000,)]


def test_large_count_calls(shop, mpi4):
    record(shop, "mpich", 2, mpi4, "large_counts")
    archive = checked_archive(shop, "run")
    assert archive.sent() == {(0, 1, 1): [12]} and archive.collectives(1) == [("ALLGATHERV", 10, 8)]
    assert operations(shop, "receive", "region", "capacity", rank=1) == [("MPI_Recv_c", 1 << 33)]


def test_a_partitioned_message_is_one_message(shop, mpi4):
    assert record_and_replay(shop, "mpich", 2, mpi4, "partitions").sent() == {(0, 1, 8): [80] * 3}
    assert operations(shop, "partitions", "first", "count", "request", rank=0) == \
        [(*part, request) for request in (1, 2, 3) for part in [(0, 1), (1, 2), (3, 1)]]
    assert operations(shop, "partitions", "region", "first", rank=1) == [("MPI_Parrived", 1)] * 3
    shop.run(*launcher("openmpi", 2), "tracefold", "replay", "run")


def test_isendrecv_is_a_send_and_a_receive(shop, mpi4):
    archive = record_and_replay(shop, "mpich", 2, mpi4, "exchanges", warning="the size of its buffer")
    assert archive.sent() == both_ways(1, [4]) | both_ways(2, [8]) and archive.open_requests(0) == set()


def test_a_session_beside_the_world(shop, mpi4):
    assert record_and_replay(shop, "mpich", 2, mpi4, "session_beside_the_world").sent() == both_ways(9, [4])


def test_a_program_with_sessions_alone_is_one_job(shop, mpi4):
    assert shop.run(*launcher("mpich", 2), mpi4, "mpi://WORLD", mode=ALL_MODES, dir="run").stderr == ""
    assert checked_archive(shop, "run", for_scalasca=False).sent() == both_ways(9, [4])


def test_sessions_that_never_meet_say_what_is_missing(shop, mpi4):
    result = shop.run(*launcher("mpich", 2), mpi4, "mpi://SELF")
    [message] = messages_in(result)
    assert "only timed" in message
    assert [shop.regions(run)["MPI_Sendrecv"]["visits"] for run in shop.folder.glob("tracefold-*")] == [1, 1]
