"""The files as readers that share no code with Tracefold see them."""
import struct
import tarfile
from collections import Counter
from functools import cache
from xml.etree import ElementTree

import otf2
import pytest

from harness import ALL_MODES, PROJECT, launcher
from otf2_checks import checked_archive
from tfold_reader import read
from tfold_reader.comparison import checked_trace


@pytest.fixture(scope="module")
def run(module_shop):
    heat = module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c")
    module_shop.run(*launcher("openmpi", 4), heat, 100, 20, mode=ALL_MODES, metrics="perf::TASK-CLOCK", dir="run")
    return module_shop / "run"


@pytest.fixture(scope="module")
def programs(module_shop):
    return cache(lambda name: module_shop.build("mpicc.openmpi", f"{name}.c"))


@pytest.mark.parametrize("name, timing", [
    ("point_to_point", "exact"), ("point_to_point", "histogram"), ("collectives", "250ns"),
    ("communicators", "histogram"), ("windows", "exact"), ("files", "250ns")])
def test_the_specification_is_enough_to_read_every_kind_of_call(shop, programs, name, timing):
    shop.run(*launcher("openmpi", 4), programs(name), mode="folded", timing=timing, metrics="perf::TASK-CLOCK",
             dir="run")
    trace = checked_trace(shop, "run/trace.tfold")
    assert ("part", "whole" if timing == "histogram" else "whole without histograms") in trace.encodings


def test_the_specification_is_enough_to_read_annotations(shop):
    program = shop.build("mpicc.openmpi", "scorep_user.c", "-DSCOREP_USER_ENABLE")
    shop.run(*launcher("openmpi", 2), program, 5, mode="folded", timing="exact", dir="run")
    events = zip(read(shop / "run/trace.tfold").events(), shop.events("run/trace.tfold"), strict=True)
    annotations = [(own, printed) for own, printed in events if "type" in printed]
    assert {own["type"] for own, _ in annotations} == {"signed", "unsigned", "real", "text"}
    assert all(own == printed for own, printed in annotations)


@pytest.mark.parametrize("pattern, ranks, expected", [
    ("walls3", 16, {"layout": "single list matrix gaps", "series": "constant runs steps listed product relabelled"}),
    ("skipping2", 9, {"layout": "trend", "peer": "offset"}),
    ("transpose", 16, {"series": "moved", "peer": "absolute"}),
    ("ring", 2, {"column": "lagged"}),
    ("butterfly", 8, {"peer": "xor", "packet": "modelled"})])
def test_the_specification_covers_what_differs_between_ranks(shop, programs, pattern, ranks, expected):
    shop.run(*launcher("openmpi", ranks), programs("patterns"), pattern, 40, mode="folded", dir="run")
    trace = checked_trace(shop, "run/trace.tfold")
    assert trace.encodings >= {(choice, name) for choice, names in expected.items() for name in names.split()}


@pytest.mark.parametrize("timing", ["histogram", "exact"])
def test_the_specification_covers_a_trace_in_parts(shop, programs, timing):
    """Only the last rank outgrows its memory."""
    program = programs("random_calls")
    shop.run(*launcher("openmpi", 4), program, "paths", 20, ":", "-n", 1, program, "paths", 900,
             mode="folded", timing=timing, folding_memory="1MiB", metrics="perf::TASK-CLOCK", dir="run")
    trace = checked_trace(shop, "run/trace.tfold")
    assert trace.encodings >= {("part", "listed"), ("part", "stretch"), ("packet", "compressed")}
    assert any(part.reopened_calls for part in trace.parts)


def test_the_specification_covers_packets_too_large_to_model(shop, programs):
    shop.run(*launcher("openmpi", 1), programs("random_calls"), "sizes", 36000, mode="folded", dir="run")
    assert ("packet", "compressed") in checked_trace(shop, "run/trace.tfold").encodings


def write_diagonals(path, side):
    """Tags follow a grid's diagonals, as in NAS BT, and some records have no event in Tracefold."""
    with otf2.writer.open(str(path), timer_resolution=2_500_000_000, chunk_size_events=1 << 18,
                          chunk_size_definitions=1 << 18) as archive:
        define = archive.definitions
        node = define.system_tree_node("node")
        threads = [define.location("thread", group=define.location_group(f"rank {rank}", system_tree_parent=node))
                   for rank in range(side * side)]
        _, group = (define.group("", group_type=kind, paradigm=otf2.Paradigm.MPI, members=threads)
                    for kind in (otf2.GroupType.COMM_LOCATIONS, otf2.GroupType.COMM_GROUP))
        world = define.comm("MPI_COMM_WORLD", group)
        call = define.region("MPI_Sendrecv", paradigm=otf2.Paradigm.MPI)
        for rank, thread in enumerate(threads):
            out = archive.event_writer_from_location(thread)
            tag = (7, 100, 3, 58, 21, 900)[sum(divmod(rank, side)) % side]
            for now in range(1000 + rank, 9000, 997):
                out.enter(now, call)
                out.mpi_irecv_request(now + 3, now)
                out.mpi_send(now + 11, rank, world, tag, 64)
                out.mpi_request_test(now + 50, now)
                out.mpi_irecv(now + 401, rank, world, tag, 64, now)
                out.leave(now + 403, call)


@pytest.mark.parametrize("timing", ["histogram", "exact"])
def test_the_specification_covers_an_imported_archive(shop, timing):
    write_diagonals(shop / "archive", side=6)
    shop.run("tracefold", "import", "archive", "-o", "in.tfold", "--timing", timing)
    trace = checked_trace(shop, "in.tfold")
    assert ("series", "sheared") in trace.encodings
    assert trace.run.origin.ticks_per_second == 2_500_000_000
    assert trace.run.origin.process_names == [f"rank {rank}" for rank in range(36)]


def test_otf2_has_the_definitions_that_viewers_need(module_shop, run):
    definitions = checked_archive(module_shop, run).definitions
    assert [group.name for group in definitions.location_groups] == [f"MPI Rank {rank}" for rank in range(4)]
    assert [node.class_name for node in definitions.system_tree_nodes] == ["machine", "node"]
    assert [comm.name for comm in definitions.comms][:2] == ["MPI_COMM_WORLD", "MPI_COMM_SELF"]
    assert [str(group.group_type) for group in definitions.groups].count("GroupType.COMM_LOCATIONS") == 1
    kinds = {region.name: (str(region.paradigm), str(region.region_role)) for region in definitions.regions}
    assert kinds["MPI_Isend"] == ("Paradigm.MPI", "RegionRole.POINT2POINT")
    assert kinds["MPI_Allreduce"] == ("Paradigm.MPI", "RegionRole.COLL_ALL2ALL")
    assert kinds["relax"] == ("Paradigm.COMPILER", "RegionRole.FUNCTION")
    assert kinds["solve"] == ("Paradigm.USER", "RegionRole.CODE")
    [program] = [region for region in definitions.regions if "ARTIFICIAL" in str(region.region_role)]
    assert program.canonical_name == f"{module_shop / program.name} 100 20"


def test_the_profile_is_a_tar_archive_of_xml_and_rows(module_shop, run):
    with tarfile.open(run / "profile.cubex") as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    anchor = ElementTree.fromstring(members["anchor.xml"])
    assert [name.text for name in anchor.iter("uniq_name")] == [
        "visits", "time", "min_time", "max_time", "bytes_sent", "bytes_received", "bytes_put", "bytes_get",
        "io_bytes_read", "io_bytes_written", "perf::TASK-CLOCK"]
    names = {region.get("id"): region.findtext("name") for region in anchor.iter("region")}
    calls = [names[node.get("calleeId")] for node in anchor.iter("cnode")]

    def rows(metric, code):
        return dict(zip(calls, struct.iter_unpack(f"<4{code}", members[f"{metric}.data"][len("CUBEX.DATA"):])))

    assert rows(0, "Q")["MPI_Isend"] == (400,) * 4
    assert rows(4, "Q")["MPI_Isend"] == (100 * 2 * 160,) * 4
    mean = module_shop.regions(run)["relax"]["inclusive_seconds"] / 400
    assert 0 < min(rows(2, "d")["relax"]) < mean < max(rows(3, "d")["relax"])
    assert [place.text for place in anchor.iter("coord")] == ["0 0", "0 1", "1 0", "1 1"]


def test_pycubexr_reads_the_profile(module_shop, run):
    pycubexr = pytest.importorskip("pycubexr", reason="pyCubexR is not on PYTHONPATH")
    regions = module_shop.regions(run)
    with pycubexr.CubexParser(str(run / "profile.cubex")) as profile:
        for metric, key in (("visits", "visits"), ("time", "inclusive_seconds"), ("bytes_sent", "bytes_sent")):
            values = profile.get_metric_values(profile.get_metric_by_name(metric))
            totals = Counter()
            for call in profile.all_cnodes():
                totals[profile.get_region(call).name] += sum(values.cnode_values(call))
            assert totals == pytest.approx({name: region[key] for name, region in regions.items()})
        for metric in profile.get_metrics():
            assert len(profile.get_metric_values(metric).cnode_values(profile.get_root_cnodes()[0])) == 4
