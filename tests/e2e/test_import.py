"""import: other tools' archives come back record for record, and what cannot is named."""
from pathlib import Path

import otf2
import pytest
from otf2.enums import GroupType, LocationType, Paradigm, Type

from exports import check_causality, export, printed_records
from harness import PROJECT, launcher, messages_in
from otf2_checks import Archive

SAMPLES = sorted((PROJECT.parent / "shared/samples/otf2").glob("*/traces.otf2"))


def round_trip(shop, anchor):
    """Returns the warnings."""
    result = shop.run("tracefold", "import", anchor, "-o", "in.tfold")
    export(shop, "in.tfold", "out")
    assert shop.run("otf2-print", "--silent", "-Werror", "out/traces.otf2").stderr == ""
    warnings = shop.json("info", "in.tfold")["warnings"]
    assert messages_in(result) == [f"tracefold: warning: {warning}" for warning in warnings]
    assert shop.regions("in.tfold") == shop.regions(anchor)
    return warnings


def write_ring(path, ranks, steps, resolution=2_595_123_457, extras=None):
    """Pairs of ranks exchange messages, each pair on its own communicator, and MPI_COMM_WORLD is not number 0."""
    with otf2.writer.open(str(path), timer_resolution=resolution, chunk_size_events=1 << 18,
                          chunk_size_definitions=1 << 18) as trace:
        define = trace.definitions
        node = define.system_tree_node("node")
        threads = [define.location("Master thread", group=define.location_group(f"MPI Rank {rank}",
                                                                                system_tree_parent=node))
                   for rank in range(ranks)]

        def communicator(name, members, paradigm=Paradigm.MPI):
            return define.comm(name, define.group(name, group_type=GroupType.COMM_GROUP, paradigm=paradigm,
                                                  members=members))

        for paradigm in (Paradigm.MPI, Paradigm.OPENMP):
            define.group("", group_type=GroupType.COMM_LOCATIONS, paradigm=paradigm, members=threads)
        team = communicator("team", threads[:1], Paradigm.OPENMP)
        world = communicator("MPI_COMM_WORLD", threads)
        pairs = [communicator(f"pair {first}", threads[first:first + 2]) for first in range(0, ranks, 2)]
        call = define.region("MPI_Sendrecv", source_file="MPI", paradigm=Paradigm.MPI)
        for rank, thread in enumerate(threads):
            out = trace.event_writer_from_location(thread)
            for step in range(steps):
                now = 10 ** 15 + 9973 * step + rank
                out.enter(now, call)
                out.mpi_send(now + 11, 1 - rank % 2, pairs[rank // 2], 5, 64)
                out.mpi_recv(now + 4001, 1 - rank % 2, pairs[rank // 2], 5, 64)
                out.leave(now + 4003, call)
            if extras and rank == 0:
                extras(trace, out, now + 5000, call, world, team)


@pytest.mark.parametrize("anchor", SAMPLES, ids=[anchor.parent.name for anchor in SAMPLES])
def test_score_p(shop, anchor):
    [warning] = round_trip(shop, anchor)
    assert "definitions are not kept" in warning
    assert printed_records(shop, "out/traces.otf2") == printed_records(shop, anchor)
    assert {event["comm"] for event in shop.events("in.tfold") if "comm" in event} == {0}


def test_eztrace(shop):
    """It defines each region once per rank, uses addresses as requests, and leaves regions out of order."""
    heat = shop.build("mpicc.openmpi", PROJECT / "examples/heat.c", wrapped=False)
    shop.run(*launcher("openmpi", 2), "eztrace", "-t", "openmpi", heat, 40, 10)
    [anchor] = Path(shop.folder).glob("*_trace/*.otf2")
    assert all("not nested" in warning for warning in round_trip(shop, anchor))
    assert printed_records(shop, "out/traces.otf2") == printed_records(shop, anchor)
    isend = shop.regions("in.tfold")["MPI_Isend"]
    assert (isend["visits"], isend["bytes_sent"], isend["paradigm"]) == (2 * 40 * 4, 2 * 40 * 80, "mpi")
    assert "loop" in shop.run("tracefold", "dump", "in.tfold", "--loops").stdout
    assert "imported from OTF2" in shop.run(*launcher("openmpi", 2), "tracefold", "replay", "in.tfold", status=2).stderr


@pytest.mark.parametrize("resolution", [1_000_000, 999_999_937, 2_595_123_457])
def test_records_without_an_event_and_their_very_ticks_come_back(shop, resolution):
    def extras(trace, out, now, call, world, team):
        out.thread_fork(now, Paradigm.OPENMP, 4)
        out.thread_team_begin(now + 1, team)
        out.thread_acquire_lock(now + 2, Paradigm.OPENMP, 7, 1)
        out.thread_team_end(now + 3, team)
        out.buffer_flush(now + 4, now + 90)
        out.enter(now + 5, call)
        out.mpi_irecv_request(now + 6, 0)
        out.mpi_request_test(now + 7, 0)
        out.mpi_request_cancelled(now + 8, 0)
        out.mpi_collective_begin(now + 9)
        out.mpi_collective_end(now + 10, otf2.CollectiveOp.CREATE_HANDLE, world, 0xFFFFFFFF, 0, 0)

    write_ring(shop / "ring", 2, 20, resolution, extras)
    assert round_trip(shop, "ring/traces.otf2") == []
    assert printed_records(shop, "out/traces.otf2") == printed_records(shop, "ring/traces.otf2")
    assert f"Ticks per Seconds: {resolution}," in shop.run("otf2-print", "-G", "out/traces.otf2").stdout


def test_what_is_not_kept_is_named(shop):
    def extras(trace, out, now, call, world, team):
        define = trace.definitions
        out.enter(now, call, attributes={define.attribute("colour", type=Type.UINT64): 3})
        for step in range(3):
            out.parameter_int(now + step, define.parameter("size", parameter_type=otf2.ParameterType.INT64), step)
        out.metric(now + 5, define.metric("power", unit="W"), 1.5)
        out.leave(now + 6, call)
        gpu = trace.event_writer_from_location(
            define.location("stream", type=LocationType.ACCELERATOR_STREAM, group=list(define.location_groups)[0]))
        gpu.enter(now, call)
        gpu.leave(now + 1, call)

    write_ring(shop / "ring", 2, 2, extras=extras)
    assert round_trip(shop, "ring/traces.otf2") == [
        "these OTF2 records are not kept: METRIC (1), those of locations that are no CPU thread (2)",
        "these OTF2 attributes are not kept: colour (1)",
        "these OTF2 definitions are not kept: LOCATION that is no CPU thread (1), METRIC_CLASS of power (1)"]
    assert [each["value"] for each in shop.events("in.tfold", "--rank", 0) if each["event"] == "parameter"] == [0, 1, 2]


def test_many_ranks_fold_together_and_need_few_descriptors(shop):
    write_ring(shop / "ring", 128, 3)
    limited = ["sh", "-c", 'ulimit -n 20; exec tracefold "$@"', "sh"]
    shop.run(*limited, "import", "ring", "-o", "in.tfold", "--timing", "histogram")
    shop.run(*limited, "export", "in.tfold", "--to", "otf2", "-o", "out")
    assert check_causality(Archive(shop / "out/traces.otf2")) == (128 * 3, 0)
    assert shop.json("info", "in.tfold")["bytes"]["structure"] < 128 * 6


def test_bad_input_is_named(shop):
    write_ring(shop / "ring", 2, 2000)
    (shop / "text.otf2").write_text("no archive")
    events = shop / "ring/traces/1.evt"
    events.write_bytes(events.read_bytes()[:9000])
    for words, expected in [(["ring"], "ring/traces/1.evt: the file is cut short"), (["text.otf2"], "text.otf2: "),
                            (["absent"], "absent"),
                            (["ring", "--timing", "fast"], "histogram, exact, or a bound")]:
        [message] = shop.run("tracefold", "import", *words, "-o", "in.tfold", status=2).stderr.splitlines()
        assert expected in message
    assert sorted(file.name for file in shop.folder.iterdir()) == ["ring", "text.otf2"]
