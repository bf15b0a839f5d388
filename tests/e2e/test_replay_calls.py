"""A replay, when it is recorded in its turn, shows the calls and operations of the program, under either library."""
import json

import pytest

from harness import MPI_LIBRARIES, launcher, messages_in

NUMBERING = {"time", "site", "comm", "created", "window", "file", "group", "path", "pause"}


def record(shop, mpi, ranks, source, *arguments):
    program = shop.build(f"mpicc.{mpi}", source, wrapped=False)
    result = shop.run(*launcher(mpi, ranks), "tracefold", "run", program, *arguments, mode="folded", dir="run")
    assert result.stdout == "ok\n"


def replay(shop, mpi, ranks, *options):
    """Into the directory "again". Returns the names of the calls that were skipped."""
    result = shop.run(*launcher(mpi, ranks), "tracefold", "run", "tracefold", "replay", "run", "--json", *options,
                      mode="folded", dir="again")
    return set(json.loads(result.stdout)["skipped"])


def calls(shop, run, without=(), ignoring=()):
    """Each MPI call and each of its operations, in order, whichever library named and numbered them."""
    return [{key: value.replace("MPIX_", "MPI_") if key == "region" else value
             for key, value in event.items() if key not in NUMBERING and key not in ignoring}
            for event in shop.events(run)
            if event["region"].startswith("MPI") and event["event"] != "leave" and event["region"] not in without]


@pytest.mark.parametrize("ranks, command", [
    (3, ["windows.c"]), (2, ["uneven_windows.c"]), (3, ["topologies.c"]), (4, ["collectives.c", "persistent"]),
    (2, ["local_calls.c"])], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_a_replay_makes_the_same_calls(shop, mpi, ranks, command):
    record(shop, mpi, ranks, *command)
    # The library chooses the order of the neighbours that this call records.
    without = {"MPI_Dist_graph_create"}
    recorded = calls(shop, "run", without)
    for replaying_mpi in MPI_LIBRARIES:
        assert replay(shop, replaying_mpi, ranks) == set()
        assert calls(shop, "again", without) == recorded


def test_libraries_may_pair_the_blocks_of_a_repeated_neighbour_differently(shop, mpi):
    record(shop, mpi, 2, "topologies.c")
    [other] = set(MPI_LIBRARIES) - {mpi}
    assert replay(shop, other, 2) == set()
    assert shop.regions("again")["MPI_Neighbor_alltoallv"]["bytes_sent"] == 2 * (8 + 12)


def test_what_a_library_lacks_has_stand_ins(shop):
    record(shop, "mpich", 2, "mpi4.c", "what_older_libraries_lack")
    assert replay(shop, "mpich", 2) == set()
    assert calls(shop, "again") == calls(shop, "run")

    def messages(run):
        return [(event["rank"], event["event"], event["peer"], event["bytes"]) for event in calls(shop, run)
                if event["event"] in ("send", "send_start", "receive", "receive_done")]
    assert replay(shop, "openmpi", 2) == {"MPI_Pready", "MPI_Pready_range", "MPI_Pready_list", "MPI_Parrived"}
    assert messages("again") == messages("run")


def test_every_kind_of_file_access_is_replayed(shop, mpi):
    record(shop, mpi, 2, "files.c")
    (shop / "scratch").mkdir()
    # The program's first open fails, and leaves no operation.
    recorded = [event for event in calls(shop, "run", {"MPI_File_set_errhandler"})
                if (event["event"], event["region"]) != ("enter", "MPI_File_open")]
    for replaying_mpi in MPI_LIBRARIES:
        assert replay(shop, replaying_mpi, 2, "--io-dir", "scratch") == {"MPI_File_set_errhandler"}
        assert [event for event in calls(shop, "again")
                if (event["event"], event["region"]) != ("enter", "MPI_File_open")] == recorded
        assert list((shop / "scratch").iterdir()) == []


def test_the_programs_files_are_left_alone(shop, mpi):
    data = shop / "data"
    data.mkdir()
    names = [data / "input", "data/../data/output", "data/doomed"]

    def fill():
        for name in names:
            (shop / name).write_bytes(b"precious" * 100)

    def state():
        return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in data.iterdir()}
    fill()
    record(shop, mpi, 2, "existing_files.c", *names)
    fill()
    before = state()

    assert {"MPI_File_open", "MPI_File_iread", "MPI_File_delete"} < replay(shop, mpi, 2)
    assert not any(name.startswith("MPI_File") for name in shop.regions("again"))
    assert replay(shop, mpi, 2, "--io-dir", data) == {"MPI_File_set_errhandler"}
    # Under MPICH, the poll that completes file I/O may have to be repeated.
    assert [event for event in calls(shop, "again", ignoring={"offset"}) if event["event"] != "enter"] == \
        [event for event in calls(shop, "run", ignoring={"offset"}) if event["event"] != "enter"]
    assert [event["offset"] for event in calls(shop, "again") if event.get("writes") and "offset" in event] == [0, 400]
    assert state() == before

    [message] = messages_in(shop.run(*launcher(mpi, 2), "tracefold", "replay", "run", "--io-dir", "/proc", status=2))
    assert "/proc: cannot make the replay's files there" in message
