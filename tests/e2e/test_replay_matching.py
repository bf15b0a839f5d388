"""A replay moves the same messages as the program, under either library, from memory of the same layout."""
import pytest

from cases import record
from harness import MPI_LIBRARIES, launcher
from otf2_checks import checked_archive

ANY, NOBODY, ROOT = -1, -2, -3
MEBIBYTE = 1 << 20


def other_than(mpi):
    return next(library for library in MPI_LIBRARIES if library != mpi)


def trace_replay(shop, mpi, ranks, frees_all_types=True):
    command = ["tracefold", "run", "tracefold", "replay", "run"]
    result = shop.run(*launcher(mpi, ranks), *command, mode="folded", dir="again")
    assert not frees_all_types or "leaked" not in result.stderr
    return shop.events("again")


def operations_in(events):
    """Each with the number of its MPI call. A replay has no wildcards: it posts for what matched."""
    found, calls = [], {}
    for event in events:
        if event["event"] == "enter" and event["region"].startswith("MPI_"):
            calls[event["rank"]] = calls.get(event["rank"], 0) + 1
        elif event["event"] not in ("enter", "leave"):
            is_posted = event["event"] == "receive_start" or event.get("peer") == NOBODY and "capacity" in event
            ignored = {"time", "paused", "wildcards"} | ({"peer", "tag"} if is_posted else set())
            found.append({key: value for key, value in event.items() if key not in ignored}
                         | {"call": calls[event["rank"]]})
    return found


def fields(events, kind, *names, rank):
    return [tuple(event[name] for name in names)
            for event in events if event["event"] == kind and event["rank"] == rank]


def test_a_trace_from_one_library_replays_under_the_other(shop, mpi):
    record(shop, mpi, 4, shop.build(f"mpicc.{mpi}", "matching.c"), "portable")
    events = shop.events("run")
    assert fields(events, "send", "peer", "tag", "bytes", rank=2) == [(1, 3, 48), (0, 22, 8)]
    assert fields(events, "send", "peer", "tag", "bytes", rank=0) == [(NOBODY, 3, 48)]
    assert sorted(fields(events, "receive", "peer", "tag", "bytes", rank=0)) == [
        (0, 3, 48), (0, 23, 12), (1, 22, 8), (2, 21, 4)]
    assert fields(events, "receive_start", "peer", "tag", rank=0) == [(ANY, ANY)]
    assert fields(events, "receive_done", "peer", "tag", "bytes", rank=0) == [(0, 4, 28)]
    assert fields(events, "layout", "receives", "block", "stride", rank=0) == [(0, 8, 200), (1, 8, 200)]
    assert [fields(events, "collective_start", "root", rank=rank)[0] for rank in range(4)] == [
        (0,), (NOBODY,), (NOBODY,), (ROOT,)]
    assert operations_in(trace_replay(shop, other_than(mpi), 4)) == operations_in(events)


def test_every_replay_of_a_manager_has_the_recorded_matches_and_polls(shop):
    record(shop, "openmpi", 3, shop.build("mpicc.openmpi", "matching.c"), "few_polls")
    recorded = operations_in(shop.events("run"))
    assert sum(event["event"] == "receive_done" and event["region"] == "MPI_Waitany" for event in recorded) == 32
    for repeat in range(20):
        mpi = "openmpi" if repeat % 4 == 0 else "mpich"
        assert operations_in(trace_replay(shop, mpi, 3)) == recorded


def test_failed_polls_take_next_to_no_room(shop):
    program = shop.build("mpicc.openmpi", "matching.c")
    for case in ["few_polls", "many_polls"]:
        shop.run(*launcher("openmpi", 3), program, case, mode="folded", dir=case)
    assert shop.regions("many_polls")["MPI_Test"]["visits"] > 120_000
    few, many = (shop.json("info", case)["bytes"]["total"] for case in ["few_polls", "many_polls"])
    assert many < few + 2000


# By tag: bytes, and the block and stride unless there are no gaps.
LAYOUTS = {
    1: (240, 24, 160),  # A vector.
    2: (1200,),  # Vectors whose blocks touch.
    3: (4,),  # One resized int,
    4: (28, 4, 12),  # and seven.
    5: (32, 8, 8 + 4096 + 64),  # A mebibyte is as good as a page.
    6: (320, 80, 480),  # The face of an array,
    7: (480,),  # a contiguous one,
    8: (480, 8, 32),  # and the same in Fortran's order.
    9: (64, 8, 24),  # Every third pair of columns.
    10: (28, 9, 9 + 28),  # Pieces of 12, 12 and 4 bytes, with gaps of 28.
    11: (96, 24, 24 + 8),  # Three structs make pieces of 24, 32, 32 and 8 bytes.
    12: (32, 16, 16 + 4096),  # Two addresses, whose distance differs between the ranks.
    13: (40, 8, 36),  # Made with large counts, if the library has them.
}
COLUMN_CALLS = [("MPI_Irecv", 1), ("MPI_Send", 0), ("MPI_Isend", 0), ("MPI_Recv", 1), ("MPI_Isend", 0),
                ("MPI_Mrecv", 1), ("MPI_Isend", 0), ("MPI_Imrecv", 1), ("MPI_Sendrecv_replace", 0),
                ("MPI_Sendrecv_replace", 1), ("MPI_Recv_init", 1), ("MPI_Send_init", 0)]


def test_gaps_in_a_buffer_are_recorded_and_replayed(shop, mpi):
    record(shop, mpi, 2, shop.build(f"mpicc.{mpi}", "layouts.c"), timing="exact")
    events = shop.events("run")
    for rank in range(2):
        own = [event for event in events if event["rank"] == rank]
        sent = {send["tag"]: (send["bytes"], *(before[key] for key in ("block", "stride") if key in before))
                for before, send in zip(own, own[1:]) if send["event"] == "send" and send["tag"] < 20}
        assert sent == LAYOUTS
        layouts = fields(events, "layout", "region", "receives", "block", "stride", rank=rank)
        assert [found for found in layouts if found[0] != "MPI_Sendrecv"] == [
            (*call, 8, 240) for call in COLUMN_CALLS]

    checked_archive(shop, "run")
    shop.run("tracefold", "export", "run/trace.tfold", "--to", "otf2", "-o", "exported")
    shop.run("tracefold", "import", "exported/traces.otf2", "-o", "imported.tfold")
    assert shop.events("imported.tfold") == shop.events("run/traces.otf2")

    def without_calls(operations):
        return [operation | {"call": None} for operation in operations]

    replayed = trace_replay(shop, other_than(mpi), 2, frees_all_types=False)
    assert without_calls(operations_in(replayed)) == without_calls(operations_in(events))


@pytest.mark.parametrize("arguments, most_mebibytes", [([], 200), (["more"], 500)])
def test_message_memory_is_ready_and_bounded(shop, arguments, most_mebibytes):
    shop.run(*launcher("openmpi", 1), shop.build("mpicc.openmpi", "buffers.c"), *arguments, mode="folded", dir="run")
    watch = shop.build("mpicc.openmpi", "buffer_watch.c", "-shared", "-fPIC", wrapped=False)
    result = shop.run(*launcher("openmpi", 1), "env", f"LD_PRELOAD={watch}", "tracefold", "replay", "run")
    lines = [line.split() for line in result.stdout.splitlines() if line]
    addresses, missing_pages = zip(*sorted((int(line[1]), int(line[2])) for line in lines if line[0] == "buffer"))
    assert missing_pages == (0,) * 8
    # Sends share memory only if the program frees some instead of completing them.
    if not arguments:
        assert all(after - before >= MEBIBYTE for before, after in zip(addresses, addresses[1:]))
    [mebibytes] = (int(line[1]) for line in lines if line[0] == "mebibytes")
    assert mebibytes < most_mebibytes
