"""Files that earlier builds wrote stay readable."""
import json

import pytest

from stored import STORED, STORED_TRACES, digest, part_of, unpack

RUNS = sorted(STORED.glob("v*/run-*.tar.zst"))
INFO = ["command", "complete", "ranks", "threads", "seconds", "events", "timing"]
TOTALS = ["visits", "exclusive_seconds", "bytes_sent", "bytes_received", "io_bytes_read", "io_bytes_written"]


def name_of(file):
    return f"{file.parent.name}-{file.name.split('.')[0]}"


def test_each_kind_of_file_is_stored():
    assert set(map(name_of, STORED_TRACES + RUNS)) >= {f"v1-{name}" for name in (
        "histogram", "exact", "bounded", "stretches", "run-timed", "run-summed", "run-single", "run-killed",
        "run-imported")}


@pytest.mark.parametrize("file", STORED_TRACES, ids=name_of)
def test_a_stored_file_is_read_whole(shop, file):
    expected = json.loads(file.with_suffix(".json").read_text())
    info = shop.json("info", file)
    assert {key: info[key] for key in INFO} == expected["info"]
    assert {name: [region[key] for key in TOTALS] for name, region in shop.regions(file).items()} == expected["totals"]
    assert digest(shop.events(file), expected["event keys"]) == expected["events"]
    shop.run("tracefold", "export", file, "--to", "otf2", "-o", "archive")
    assert {name: region["visits"] for name, region in shop.regions("archive").items()} == \
        {name: totals[0] for name, totals in expected["totals"].items()}


@pytest.mark.parametrize("archive", RUNS, ids=name_of)
def test_a_stored_run_keeps_its_threads_labels_and_metrics(shop, archive):
    unpack(shop, archive)
    [run] = shop.folder.iterdir()
    expected = json.loads((run / "expected.json").read_text())
    if not expected["finished"]:
        shop.run("tracefold", "recover", run)
    assert expected["files"]
    for name, file in expected["files"].items():
        assert part_of(shop.json("report", run / name), file["report"]) == file["report"], name
        if name != "profile.cubex":
            assert digest(shop.events(run / name), file["event keys"]) == file["events"], name


def test_a_stored_machine_file_keeps_its_meaning(shop):
    expected = json.loads((STORED / "v1/machine-expected.json").read_text())
    result = shop.run("tracefold", "predict", STORED / "v1/exact.tfold", "--machine", STORED / "v1/machine.json",
                      "--json")
    assert part_of(json.loads(result.stdout), expected) == expected
