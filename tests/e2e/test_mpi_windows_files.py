"""One-sided calls and MPI-IO."""
from otf2 import events as records

from cases import operations, record_and_replay
from otf2_checks import rank_of, word


def totals(shop, key):
    return {name: region[key] for name, region in shop.regions("run").items() if region[key]}


def test_windows(shop, mpi):
    archive = record_and_replay(shop, mpi, 3, shop.build(f"mpicc.{mpi}", "windows.c"))
    in_ints = {"Put": (3, 0), "Get": (0, 6), "Accumulate": (4, 0), "Get_accumulate": (0, 5), "Fetch_and_op": (1, 1),
               "Compare_and_swap": (2, 1), "Rput": (6, 0), "Rget": (0, 7), "Raccumulate": (1, 0),
               "Rget_accumulate": (1, 1)}
    for side, key in enumerate(["bytes_put", "bytes_get"]):
        assert totals(shop, key) == {f"MPI_{name}": 3 * 4 * ints[side] for name, ints in in_ints.items() if ints[side]}
    assert set(operations(shop, "remote_access", "peer", rank=2)) == {(0,)}
    assert operations(shop, "window_create", "bytes", "allocated", rank=0) == [(128, 1), (128, 0), (0, 0), (16, 1)]
    assert operations(shop, "window_sync", "sync", "peer", rank=0) == [
        *[("fence", -1)] * 2, *[("post", -1), ("start", -1), ("complete", -1), ("wait", -1)] * 2,
        ("lock_exclusive", 1), ("flush_local", 1), ("flush", 1), ("unlock", 1),
        ("lock_shared", -1), ("flush_local", -1), ("flush", -1), ("unlock", -1)]
    assert [[rank_of(member) for member in sync.group.members]
            for sync in archive.of_rank(0, records.RmaGroupSync)] == [[2], [1], [1], [2]] * 2
    assert [window.comm.name for window in archive.definitions.rma_wins] == ["MPI_COMM_WORLD", "", "", ""]
    assert [event["comm"] for event in shop.events("run/traces.otf2") if "comm" in event] == \
        [event["comm"] for event in shop.events("run/trace.tfold") if "comm" in event and "created" not in event]


def test_files(shop, mpi):
    archive = record_and_replay(shop, mpi, 2, shop.build(f"mpicc.{mpi}", "files.c"))
    asked = [(writes, 4 * way) for writes in (1, 0) for way in range(1, 15)]
    assert operations(shop, "file_start", "writes", "bytes", rank=1) == asked + [(0, 80)]
    assert operations(shop, "file_done", "writes", "bytes", rank=1) == asked + [(0, 8)]
    assert operations(shop, "file_start", "collective", "blocking", "offset", rank=1)[:14] == [
        (0, 1, -1), (0, 1, 400), (1, 1, -1), (1, 1, 400), (0, 1, -1), (1, 1, -1), (0, 0, -1), (0, 0, 400),
        (1, 0, -1), (1, 0, 400), (0, 0, -1), (1, 0, -1), (1, 0, 400), (1, 0, -1)]
    assert sum(totals(shop, "io_bytes_written").values()) == 2 * 4 * 105
    assert sum(totals(shop, "io_bytes_read").values()) == 2 * (4 * 105 + 8)
    assert operations(shop, "file_seek", "offset", "origin", rank=1)[-2:] == [(0, "start"), (-8, "end")]
    name = "a <&\"'> b.dat"
    assert operations(shop, "file_open", "comm", "path", rank=1) == [(0, name), (1, name)]
    assert [event.file.name for event in archive.of_rank(0, records.IoDeleteFile)] == [name]
    assert [word(event.mode) for event in archive.of_rank(0, records.IoCreateHandle)
            if event.handle.io_paradigm.identification == "MPI-IO"] == ["READ_WRITE", "READ_ONLY"]
    assert {name for name in shop.regions("run") if name.startswith("MPI_") and "File" not in name} == \
        {"MPI_Init", "MPI_Comm_rank", "MPI_Comm_size", "MPI_Wait", "MPI_Barrier", "MPI_Finalize"}
