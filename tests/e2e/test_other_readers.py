"""The files as readers that share no code with Tracefold see them."""
import struct
import tarfile
from collections import Counter
from xml.etree import ElementTree

import pytest

import tfold_reader
from harness import ALL_MODES, PROJECT, launcher
from otf2_checks import checked_archive
from tfold_reader.event_kinds import TRAFFIC


@pytest.fixture(scope="module")
def run(module_shop):
    heat = module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c")
    module_shop.run(*launcher("openmpi", 4), heat, 100, 20, mode=ALL_MODES, metrics="perf::TASK-CLOCK", dir="run")
    return module_shop / "run"


@pytest.mark.parametrize("timing", ["histogram", "exact", "250ns"])
@pytest.mark.parametrize("name", ["point_to_point", "collectives", "communicators", "windows", "files"])
def test_the_format_page_is_enough_to_read_a_folded_trace(shop, name, timing):
    program = shop.build("mpicc.openmpi", f"{name}.c")
    shop.run(*launcher("openmpi", 4), program, mode="folded", timing=timing, metrics="perf::TASK-CLOCK", dir="run")
    trace = tfold_reader.read(shop / "run/trace.tfold")
    assert list(trace.events()) == shop.events("run")
    assert trace.region_totals() == {
        name: {"visits": region["visits"], "exclusive_ns": round(region["exclusive_seconds"] * 1e9),
               **{key: region[key] for key in TRAFFIC}}
        for name, region in shop.regions("run").items()}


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
