"""`tracefold score`, and what `report` says of overhead and muted functions."""
import json
import shutil
from pathlib import Path

import pytest

from harness import ALL_MODES, PROJECT, RESULT_FILES, Workshop, launcher
from tfold_reader.comparison import checked_trace

HOT = {"Grid::operator[](int) const", "Grid::operator*(Grid const*) const", "scale(int, char const*)"}


@pytest.fixture(scope="module")
def program(module_shop: Workshop) -> Path:
    return module_shop.build("mpicxx.openmpi", "hot_and_cold.cpp", "-DOMPI_SKIP_MPICXX")


@pytest.fixture(scope="module")
def run(module_shop: Workshop, program: Path) -> Path:
    module_shop.run(*launcher("openmpi", 2), program, mode=ALL_MODES, timing="exact", dir="run")
    return module_shop / "run"


@pytest.fixture(scope="module")
def muted_run(module_shop: Workshop, program: Path) -> Path:
    """Only rank 1 makes enough calls for throttling."""
    module_shop.run(*launcher("openmpi", 2), program, 4000, mode=ALL_MODES, timing="exact", throttle="on", dir="muted")
    return module_shop / "muted"


def score(shop: Workshop, *words: object) -> dict:
    return json.loads(shop.run("tracefold", "score", "--json", *words).stdout)


def check_sizes(estimate: dict, run: Path) -> None:
    events = [file.stat().st_size for file in (run / "traces").glob("*.evt")]
    total = sum(file.stat().st_size for file in [*run.glob("traces.*"), *(run / "traces").iterdir()])
    assert estimate["otf2_bytes"] == pytest.approx(total, rel=0.15)
    assert estimate["largest_rank_otf2_bytes"] == pytest.approx(max(events), rel=0.15)
    # This one depends on the machine's clock and noise.
    assert 1 / 4 < estimate["folded_bytes"] / (run / "trace.tfold").stat().st_size < 4


@pytest.mark.parametrize("file", RESULT_FILES)
def test_every_file_gives_the_sizes_and_groups(shop: Workshop, run: Path, file: str) -> None:
    found = score(shop, run / file)
    check_sizes(found, run)
    assert found["largest_rank"] == 1
    assert {name: (group["regions"], group["visits"]) for name, group in found["groups"].items()} == {
        "mpi": (3, 2404), "path_to_mpi": (2, 2402), "function": (6, 33602), "user": (1, 2400), "other": (1, 2)}
    assert set(found["filtered"]["excluded"]) == HOT


@pytest.mark.parametrize("source, arguments, metrics", [
    (PROJECT / "examples/heat.c", [300, 50], "none"), (PROJECT / "examples/heat.c", [300, 50], "perf::TASK-CLOCK"),
    ("random_calls.c", ["paths", 8000], "none")])
def test_sizes_hold_for_messages_and_counters(shop: Workshop, source: str, arguments: list, metrics: str) -> None:
    shop.run(*launcher("openmpi", 2), shop.build("mpicc.openmpi", source), *arguments, mode=ALL_MODES,
             timing="exact", metrics=metrics, dir="run")
    check_sizes(score(shop, "run"), shop / "run")


def test_the_written_filter_removes_its_regions_and_no_others(shop: Workshop, program: Path, run: Path) -> None:
    before = score(shop, run, "-o", "mine")
    shop.run(*launcher("openmpi", 2), program, mode=ALL_MODES, timing="exact", filter="mine", dir="run")
    assert {name: region["visits"] for name, region in shop.regions("run").items()} == \
        {name: region["visits"] for name, region in shop.regions(run).items() if name not in HOT}
    check_sizes(before["filtered"], shop / "run")
    assert before["filtered"]["overhead"]["hook_seconds"] < before["overhead"]["worst"]["hook_seconds"] / 2
    assert "already had the filter mine" in shop.run("tracefold", "score", "run").stdout


def test_a_name_that_another_region_needs_is_not_proposed(shop: Workshop) -> None:
    helper = "static void helper(void) {} void %s(void) { for (int i = 0; i < %d; ++i) helper(); }\n"
    (shop / "a.c").write_text(helper % ("often", 5000))
    (shop / "b.c").write_text(helper % ("seldom", 1) + "void often(void); int main(void) { often(); seldom(); }")
    shop.run("tracefold", "gcc", "a.c", "b.c", "-o", "a")
    shop.run("./a", dir="run")
    assert "No function is worth filtering out" in shop.run("tracefold", "score", "run").stdout
    assert not list(shop.folder.glob("*.filter"))


def test_no_file_is_overwritten(shop: Workshop, run: Path) -> None:
    assert [score(shop, run)["filtered"]["file"] for _ in range(2)] == ["tracefold.filter"] * 2
    (shop / "tracefold.filter").write_text("edited")
    assert "The proposed filter is in tracefold-2.filter" in shop.run("tracefold", "score", run).stdout
    assert "never overwritten" in shop.run("tracefold", "score", run, "-o", "tracefold.filter", status=2).stderr
    assert (shop / "tracefold.filter").read_text() == "edited"


def test_a_given_filter_is_judged_or_extended(shop: Workshop, run: Path) -> None:
    (shop / "mine").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE nap* MPI_* INCLUDE scale*")
    assert score(shop, run, "--filter", "mine")["filtered"]["excluded"] == ["nap()"]
    assert [file.name for file in shop.folder.iterdir()] == ["mine"]
    extended = score(shop, run, "--filter", "mine", "-o", "both")["filtered"]["excluded"]
    assert set(extended) == HOT - {"scale(int, char const*)"} | {"nap()"}
    assert score(shop, run, "--filter", "both")["filtered"]["excluded"] == extended


def test_muted_functions_are_named_and_marked(shop: Workshop, muted_run: Path) -> None:
    report = shop.json("report", muted_run)
    assert {function["name"] for function in report["muted"]} == HOT
    assert {region["name"] for region in report["regions"] if region["muted"]} == HOT
    last_leave = {event["region"]: event["time"] for event in shop.events(muted_run, "--rank", 1)}
    for function in report["muted"]:
        assert function["ranks"] == 1
        assert function["earliest_seconds"] == function["latest_seconds"]
        assert last_leave[function["name"]] - 1e-6 <= function["latest_seconds"] < last_leave["nap()"]
    text = shop.run("tracefold", "report", muted_run).stdout
    marked = [line for line in text.splitlines() if line.endswith("[muted]")]
    assert len(marked) == 3 and all("+  " in line for line in marked) and "in their callers" in text
    assert set(score(shop, muted_run)["filtered"]["excluded"]) == HOT


def test_the_facts_are_in_every_file_and_survive_conversion(shop: Workshop, muted_run: Path) -> None:
    def facts(file: object) -> list:
        report = shop.json("report", file)
        return [report["muted"], *({key: value for key, value in report["overhead"][which].items() if key != "share"}
                                   for which in ("worst", "mean"))]

    manifest = json.loads((muted_run / "manifest.json").read_text())
    assert manifest["write_seconds"] > 0
    shutil.copy(muted_run / "trace.tfold", shop / "alone.tfold")
    shop.run("tracefold", "export", "alone.tfold", "--to", "otf2", "-o", "exported")
    shop.run("tracefold", "import", "exported", "-o", "imported.tfold", "--timing", "histogram")
    shop.run("tracefold", "export", "imported.tfold", "--to", "cube", "-o", "exported.cubex")
    for file in (*(muted_run / name for name in RESULT_FILES), "exported", "imported.tfold", "exported.cubex"):
        assert facts(file) == [manifest["muted"], manifest["overhead"]["worst"], manifest["overhead"]["mean"]]
    checked_trace(shop, "imported.tfold")


def test_the_overhead_is_a_part_of_the_run(shop: Workshop, run: Path) -> None:
    report = shop.json("report", run)
    overhead = report["overhead"]
    for part in (overhead["worst"], overhead["mean"]):
        parts = [part[f"{name}_seconds"] for name in ("hook", "drain", "start_up")]
        assert min(parts) > 0 and sum(parts) == pytest.approx(part["seconds"])
        assert part["share"] == pytest.approx(part["seconds"] / report["seconds"])
    assert overhead["mean"]["seconds"] <= overhead["seconds"] == overhead["worst"]["seconds"] < report["seconds"]
    paused = sum(event.get("paused", 0) for event in shop.events(run))
    assert 2 * overhead["mean"]["drain_seconds"] < paused
    assert "Estimated overhead: " in shop.run("tracefold", "report", run).stdout


def test_an_excerpt_or_another_tools_file_claims_no_overhead(shop: Workshop, run: Path) -> None:
    shop.run("tracefold", "export", run, "--to", "otf2", "--ranks", 0, "-o", "excerpt")
    without_checksums = (run / "profile.cubex").read_bytes().replace(b"XXH3", b"none")
    (shop / "other.cubex").write_bytes(without_checksums.replace(b"Tracefold", b"Othertool"))
    for file in ("excerpt", "other.cubex"):
        assert "overhead" not in shop.json("report", file) and "overhead" not in score(shop, file)["filtered"]
        assert "overhead" not in shop.run("tracefold", "report", file).stdout
