"""Files that earlier builds wrote stay readable. They and their expected values are never made again."""
import hashlib
import json

import pytest

from harness import PROJECT

STORED = sorted((PROJECT / "tests/stored").glob("v*/*.tfold"))
INFO = ["command", "complete", "ranks", "threads", "seconds", "events", "timing"]
TOTALS = ["visits", "exclusive_seconds", "bytes_sent", "bytes_received", "io_bytes_read", "io_bytes_written"]


def digest(events, keys):
    """Only of the stated keys, since dump may come to print more."""
    return hashlib.sha256(json.dumps([[event.get(key) for key in keys] for event in events]).encode()).hexdigest()


def test_each_kind_of_file_is_stored():
    assert {file.stem for file in STORED} >= {"histogram", "exact", "bounded", "stretches"}


@pytest.mark.parametrize("file", STORED, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_stored_file_is_read_whole(shop, file):
    expected = json.loads(file.with_suffix(".json").read_text())
    info = shop.json("info", file)
    assert {key: info[key] for key in INFO} == expected["info"]
    assert {name: [region[key] for key in TOTALS] for name, region in shop.regions(file).items()} == expected["totals"]
    assert digest(shop.events(file), expected["event keys"]) == expected["events"]
    shop.run("tracefold", "export", file, "--to", "otf2", "-o", "archive")
    assert {name: region["visits"] for name, region in shop.regions("archive").items()} == \
        {name: totals[0] for name, totals in expected["totals"].items()}
