"""`analyze` on real runs with planted waits."""
import json
import re
import struct
import tarfile
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from harness import MPI_LIBRARIES, Workshop, launcher, line_of, messages_in

PATTERNS = {"late_sender": "MPI_Recv", "late_receiver": "MPI_Ssend", "wait_at_barrier": "MPI_Barrier",
            "wait_at_nxn": "MPI_Allreduce", "early_reduce": "MPI_Reduce", "late_broadcast": "MPI_Bcast"}
OVER_TCP = ["mpirun.openmpi", "--oversubscribe", "--mca", "pml", "ob1", "--mca", "btl", "self,tcp",
            "--mca", "btl_tcp_if_include", "lo", "-n", 2]


@pytest.fixture(scope="module")
def planter(tmp_path_factory):
    """Records a pattern once, and returns the workshop, the directory and the planted seconds."""
    shop = Workshop(tmp_path_factory.mktemp("planted"))
    programs = {mpi: shop.build(f"mpicc.{mpi}", "planted.c") for mpi in MPI_LIBRARIES}
    runs = {}

    def record(pattern, mpi="mpich", ranks=2, steps=12, start=None, timing="exact"):
        name = f"{pattern}-{mpi}-{ranks}-{steps}-{timing}"
        if name not in runs:
            runs[name] = shop.run(*(start or launcher(mpi, ranks)), programs[mpi], pattern, steps, dir=name,
                                  mode="profile,trace,folded", timing=timing).stdout
        return shop, shop / name, float(runs[name] or 0)
    return record


def source_of(text):
    return f"planted.c:{line_of('planted.c', text)}"


def on_an_undisturbed_run(check):
    """Another process may take a core for longer than the tolerance, which is then rightly found too."""
    for steps in (12, 13):
        with suppress(AssertionError):
            return check(steps)
    return check(14)


@pytest.mark.parametrize("mpi", MPI_LIBRARIES)
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_planted_wait_is_found_with_its_cause(planter, pattern, mpi):
    def check(steps):
        shop, run, planted = planter(pattern, mpi, steps=steps)
        result = shop.json("analyze", run)
        assert result["wait_seconds"][pattern] == pytest.approx(planted, rel=0.02)
        assert all(result["wait_seconds"][other] < 0.02 * planted for other in PATTERNS if other != pattern)
        wait, cause, critical = result["waits"][0], result["causes"][0], result["critical_path"][0]
        assert (wait["kind"], wait["rank"], wait["callpath"][-1]) == (pattern, 0, PATTERNS[pattern])
        assert (cause["callpath"][1:], cause["rank"]) == (["main", "step", "delay"], 1)
        assert cause["seconds"] == pytest.approx(planted, rel=0.02)
        assert critical["callpath"] == cause["callpath"]
        assert critical["seconds"] == pytest.approx(planted, rel=0.02)
        assert critical["imbalance_seconds"] == pytest.approx(planted / 2, rel=0.02)
        assert result["efficiency"]["load_balance"] == pytest.approx(12 / 22, rel=0.03)
        assert {finding["kind"]: finding["source"] for finding in result["findings"]} == {
            pattern: source_of("the cause"), "slow_rank": source_of("the cause")}
    on_an_undisturbed_run(check)


@pytest.mark.parametrize("mpi", MPI_LIBRARIES)
def test_a_balanced_program_gets_no_finding(planter, mpi):
    def check(steps):
        shop, run, _ = planter("balanced", mpi, steps=steps)
        result = shop.json("analyze", run)
        assert result["findings"] == []
        assert result["efficiency"]["parallel"] > 0.95
    on_an_undisturbed_run(check)


def test_a_send_without_progress_is_found_and_its_remedy_works(planter):
    def check(steps):
        shop, run, _ = planter("no_progress", "openmpi", steps=steps, start=OVER_TCP)
        result = shop.json("analyze", run)
        finding = result["findings"][0]
        assert (finding["kind"], finding["source"]) == ("no_progress", source_of("the stalled send"))
        assert "MPI_Test" in finding["text"]
        assert finding["seconds"] == pytest.approx(steps * 0.02, rel=0.15)
        assert result["wait_seconds"]["late_sender"] < 0.1 * finding["seconds"]
        shop, run, _ = planter("progress", "openmpi", steps=steps, start=OVER_TCP)
        assert "no_progress" not in [each["kind"] for each in shop.json("analyze", run)["findings"]]
    on_an_undisturbed_run(check)


def test_many_small_messages_are_found(planter):
    shop, run, _ = planter("small_messages")
    finding = next(each for each in shop.json("analyze", run)["findings"] if each["kind"] == "small_messages")
    assert finding["source"] == source_of("the small send")
    assert finding["text"].startswith("48,000 small messages, of 64 B")


def test_the_folded_trace_and_the_otf2_trace_tell_the_same(planter):
    shop, run, _ = planter("mixed", "openmpi", ranks=7, steps=100)
    folded, otf2 = (shop.json("analyze", run / name) for name in ("trace.tfold", "traces.otf2"))
    assert folded["matching"]["messages"] == 700
    assert folded["matching"]["unmatched_ends"] == folded["matching"]["unmatched_collectives"] == 0
    for key in ("matching", "wait_seconds", "efficiency"):
        assert otf2[key] == pytest.approx(folded[key], rel=1e-6)


@pytest.mark.parametrize("mpi, processes", [("openmpi", 2), ("mpich", 3), ("openmpi", 9)])
def test_any_number_of_processes_prints_the_same(planter, mpi, processes):
    shop, run, _ = planter("mixed", "openmpi", ranks=7, steps=100)
    together = shop.run(*launcher(mpi, processes), "tracefold", "analyze", run, "--json").stdout
    assert json.loads(together) == shop.json("analyze", run)


def test_bad_input_under_a_launcher_is_said_once(planter):
    shop, run, _ = planter("late_sender")
    (shop / "cut.tfold").write_bytes((run / "trace.tfold").read_bytes()[:200])
    result = shop.run(*launcher("mpich", 3), "tracefold", "analyze", "cut.tfold", status=2)
    assert len(messages_in(result)) == 1 and "cut.tfold" in result.stderr and result.stdout == ""


def test_the_cube_file_has_scalascas_names(planter):
    shop, run, _ = planter("late_sender")
    result = json.loads(shop.run("tracefold", "analyze", run, "--json", "--cube", "waits.cubex").stdout)
    with tarfile.open(shop / "waits.cubex") as archive:
        anchor = ElementTree.parse(archive.extractfile("anchor.xml"))
        ids = {metric.findtext("uniq_name"): metric.get("id") for metric in anchor.iter("metric")}
        regions = {region.get("id"): region.findtext("name") for region in anchor.iter("region")}
        nodes = [regions[node.get("calleeId")] for node in anchor.iter("cnode")]

        def values(name, region):
            index, data = (archive.extractfile(f"{ids[name]}.{part}").read() for part in ("index", "data"))
            rows = [nodes[row] for row, in struct.iter_unpack("<I", index[22:])]
            return list(struct.iter_unpack("<2d", data[10:]))[rows.index(region)]
        assert values("mpi_latesender", "MPI_Recv") == pytest.approx((result["wait_seconds"]["late_sender"], 0))
        assert values("delay_latesender", "delay")[1] == pytest.approx(result["causes"][0]["seconds"], rel=0.01)
        assert values("critical_path", "delay")[1] == pytest.approx(result["critical_path"][0]["seconds"], rel=0.01)
    assert {"mpi_latesender_wo", "mpi_wait_nxn", "delay_n2n_longterm", "critical_path_imbalance"} <= set(ids)
    again, measured = (shop.regions(file)["step"] for file in ("waits.cubex", run))
    for key in ("visits", "inclusive_seconds", "exclusive_seconds"):
        assert again[key] == pytest.approx(measured[key], abs=1e-8)
    assert "exists" in shop.run("tracefold", "analyze", run, "--cube", "waits.cubex", status=2).stderr


@pytest.mark.parametrize("file", ["trace.tfold", "profile.cubex"])
def test_without_timestamps_it_gives_the_balance_and_says_what_is_missing(planter, file):
    shop, run, planted = planter("wait_at_nxn", timing="histogram")
    result, exact = shop.json("analyze", run / file), shop.json("analyze", run)
    assert result["efficiency"]["load_balance"] == pytest.approx(exact["efficiency"]["load_balance"], abs=0.02)
    assert result["efficiency"]["transfer"] is None and result["wait_seconds"]["wait_at_nxn"] is None
    assert "TRACEFOLD_TIMING=exact" in result["needs_exact_timing"][0]
    [finding] = result["findings"]
    assert (finding["kind"], finding["source"]) == ("load_imbalance", source_of("the cause"))
    assert finding["seconds"] == pytest.approx(planted, rel=0.1)
    assert "timestamps" in shop.run("tracefold", "analyze", run / file, "--cube", "none.cubex", status=2).stderr


def test_the_text_has_sentences_before_tables(planter):
    shop, run, _ = planter("late_sender")
    text = " ".join(shop.run("tracefold", "analyze", run).stdout.split())
    assert re.search(rf"Rank 1 spends longer than its partners in delay \({source_of('the cause')}\).* "
                     rf"in MPI_Recv at {source_of('the receive')}.* "
                     "Efficiency: .* Late sender .* The critical path", text)
