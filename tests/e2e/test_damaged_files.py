"""What the commands say to damaged archives, profiles, manifests and filters, and what -o leaves alone."""
import gzip
import io
import os
import shutil
import subprocess
import tarfile

import otf2
import pytest

from harness import ALL_MODES, PROJECT, launcher, messages_in

WRITERS = [["export", "--to", "otf2"], ["export", "--to", "cube"], ["import"], ["score"]]
IN_2_GIB = ["sh", "-c", 'ulimit -v 2097152; exec tracefold "$@"', "sh"]


@pytest.fixture(scope="module")
def original(module_shop):
    heat = module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c")
    module_shop.run(*launcher("openmpi", 2), heat, 20, 10, mode=ALL_MODES, dir="run")
    return module_shop / "run"


@pytest.fixture
def run(shop, original):
    return shutil.copytree(original, shop / "run")


def refusal(shop, *words):
    result = shop.run(*IN_2_GIB, *words, status=2)
    [message] = result.stderr.splitlines()
    assert result.stdout == ""
    return message


def flip(file, at):
    data = bytearray(file.read_bytes())
    data[at] ^= 1
    file.write_bytes(data)


def test_every_command_notices_a_flipped_value(shop, run):
    flip(run / "traces/1.evt", 19)  # The first time's lowest bit, which nothing else would give away.
    for command, *options in [["report"], ["info"], ["dump"], *([*words, "-o", "out"] for words in WRITERS)]:
        assert "run/traces/1.evt: the file is damaged" in refusal(shop, command, "run/traces.otf2", *options)
    with tarfile.open(run / "profile.cubex") as archive:
        flip(run / "profile.cubex", archive.getmember("0.data").offset_data + 10)
    for command in ("report", "info", "score"):
        assert "profile.cubex: the file is damaged (the checksum of 0.data" in refusal(shop, command,
                                                                                       "run/profile.cubex")
    assert os.listdir(shop.folder) == ["run"]


def test_files_that_other_tools_have_rewritten_are_read(shop, run):
    before = shop.regions("run/traces.otf2")
    shop.run("otf2-snapshots", "-n", 2, "run/traces.otf2")
    assert shop.regions("run/traces.otf2") == before
    with tarfile.open(run / "profile.cubex") as old, tarfile.open(shop / "new.cubex", "w") as new:
        for member in old:
            new.addfile(member, io.BytesIO(old.extractfile(member).read().replace(b">main<", b">mine<")))
    assert shop.regions("new.cubex")["mine"]["visits"] == 2


@pytest.mark.parametrize("file", ["manifest.json", "traces/checksums"])
def test_the_results_are_read_without_a_damaged_companion(shop, run, file):
    before = shop.regions("run/traces.otf2")
    (run / file).write_bytes((run / file).read_bytes()[:40])
    assert shop.regions("run/traces.otf2") == before
    for command in ("report", "info", "score"):
        [warning] = shop.json(command, "run/traces.otf2")["warnings"]
        assert warning.startswith(f"run/{file}: ")


def test_dump_and_score_say_what_they_doubt(shop, run):
    flip(run / "traces/checksums", 30)
    [message] = messages_in(shop.run("tracefold", "dump", "run/traces.otf2"))
    assert "without its checksums" in message
    (shop / "cut.filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE ma")
    [message] = messages_in(shop.run("tracefold", "score", "run", "--filter", "cut.filter"))
    assert "cut.filter: it ends before" in message


def test_what_would_expand_without_end_is_refused(shop, run):
    (shop / "packed.cubex").write_bytes(gzip.compress((run / "profile.cubex").read_bytes()))
    assert "packed.cubex: it is compressed with gzip" in refusal(shop, "report", "packed.cubex")
    endless = shop.run("sh", "-c", "yes | tracefold score run --filter /dev/stdin", status=2)
    assert "larger than 64 MiB" in endless.stderr
    with otf2.writer.open(str(shop / "names")) as trace:
        define = trace.definitions
        thread = define.location("thread", group=define.location_group("process", system_tree_parent=None))
        regions = [define.region("x" * 1_000_000, begin_line_number=line) for line in range(150)]
        trace.event_writer_from_location(thread).enter(1, regions[0])
    assert "traces.def: its names and groups take more than 256 MiB" in refusal(shop, "report", "names")


@pytest.mark.parametrize("words", WRITERS, ids=" ".join)
def test_only_one_of_several_commands_gets_a_name(shop, run, words):
    (shop / "out.tracefold-partial").write_text("mine")
    (shop / "link").symlink_to("nowhere")
    for taken in ("run/traces.otf2", "run", "link"):
        assert f"{taken}: it already" in refusal(shop, *words, "run/traces.otf2", "-o", taken)
    rivals = [subprocess.Popen(["tracefold", *words, "run/traces.otf2", "-o", "out"], cwd=shop.folder,
                               env=shop.environment, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert sorted(rival.wait() for rival in rivals) == [0, 2, 2, 2]
    assert sorted(os.listdir(shop.folder)) == ["link", "out", "out.tracefold-partial", "run"]
    assert (shop / "out.tracefold-partial").read_text() == "mine"
