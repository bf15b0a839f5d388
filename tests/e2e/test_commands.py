"""report, info, dump, config and replay, and what they say to bad input."""
import json
import re
import shutil

import pytest

from harness import ALL_MODES, PROJECT, RESULT_FILES, launcher, messages_in

COMMANDS = ["run", "report", "score", "info", "dump", "export", "import", "replay", "config"]


@pytest.fixture(scope="module")
def run(module_shop):
    heat = module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c")
    module_shop.run(*launcher("openmpi", 2), heat, 200, 100, mode=ALL_MODES, dir="run")
    return module_shop / "run"


def refusal(shop, *words, **settings):
    result = shop.run("tracefold", *words, status=2, **settings)
    assert result.stdout == ""
    [message] = result.stderr.splitlines()
    return message


def test_help_and_version(shop):
    assert re.fullmatch(r"tracefold \d+\.\d+\.\d+\n", shop.run("tracefold", "--version").stdout)
    overview = shop.run("tracefold", "--help").stdout
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert f"Usage: tracefold {command}" in shop.run("tracefold", command, "--help").stdout


def test_config_shows_every_setting_that_the_manual_has(shop):
    text = shop.run("tracefold", "config", mode="Trace").stdout
    assert "TRACEFOLD_MODE=Trace\n" in text and "Adapters built: openmpi, mpich, papi" in text
    manual = (PROJECT / "docs/settings.md").read_text()
    assert set(re.findall(r"^TRACEFOLD_\w+", text, re.M)) == set(re.findall(r"^\| `(TRACEFOLD_\w+)`", manual, re.M))


@pytest.mark.parametrize("part", ["", "manifest.json", "traces.def", "traces", "traces/1.evt", *RESULT_FILES])
def test_any_part_of_a_run_names_it(shop, run, part):
    report = shop.json("report", run / part)
    assert (report["ranks"], report["complete"], report["warnings"]) == (2, True, [])
    regions = {region["name"]: region for region in report["regions"]}
    assert regions["MPI_Isend"]["bytes_sent"] == regions["MPI_Waitall"]["bytes_received"] == 2 * 200 * 800
    assert report["seconds"] >= regions["main"]["inclusive_seconds"] / 2
    assert shop.json("info", run / part)["ranks"] == 2
    assert shop.events(run / part, "--rank", 1)[0]["rank"] == 1


def test_the_report_is_a_table_by_falling_time(shop, run):
    lines = shop.run("tracefold", "report", run, "--top", 3).stdout.splitlines()
    top = lines.index("", 2) + 1  # After the sentences.
    assert "2 ranks" in lines[0] and lines[top].split()[:4] == ["share", "exclusive", "inclusive", "visits"]
    shares = [float(line.split("%")[0]) for line in lines[top + 1:top + 4]]
    assert shares == sorted(shares, reverse=True) and "more regions" in lines[top + 4]


def test_info_accounts_for_every_byte_and_event(shop, run):
    info = shop.json("info", run)
    size = info["bytes"]
    assert size["structure"] + size["timing"] == size["total"] == (run / "trace.tfold").stat().st_size
    events = shop.events(run)
    assert info["events"] == len(events)
    assert not any("time" in event for event in events)


def test_loops_are_shown_nested(shop, run):
    text = shop.run("tracefold", "dump", run, "--loops", "--rank", 0).stdout
    assert re.search(r"\n( +)loop 10x\n\1  loop 20x.*\n\1    exchange_halos at heat.c:\d+", text)
    assert "send_start comm=2 peer=1 tag=0 bytes=800\n" in text and "rank 1, thread" not in text


@pytest.mark.parametrize("words, cause", [
    ([], "no command"), (["reprot"], "did you mean 'report'"), (["report"], "RUN is required"),
    (["report", "nowhere"], "nowhere: No such file"), (["info", "."], "holds no trace.tfold"),
    (["report", ".", "--jason"], "--jason"), (["dump", ".", "--rank", "-1"], "whole number"),
    (["score", ".", "--filter", "absent"], "absent: No such file"), (["score", ".", "-o", "."], "never overwritten"),
    (["/bin/true"], "use 'tracefold run /bin/true'"),
    (["run"], "PROGRAM is required"), (["run", "./absent"], "cannot run './absent'"),
    (["mpicc.absent", "a.c"], "cannot run 'mpicc.absent'"), (["gcc", "-static", "a.c"], "-static"),
    (["replay", ".", "--compute-scale", "-1"], "such as 0.5"), (["replay", ".", "--compute-scale", "nan"], "'nan'"),
    (["replay", ".", "--seed", "x"], "--seed"), (["replay", ".", "--draws", "best"], "independent or averages"),
    (["replay", ".", "--io-dir", "absent"], "a directory that exists"),
    (["replay", ".", "--tolerance", "five"], "such as 5%"), (["replay", ".", "--mpi", "lam"], "openmpi and mpich")])
def test_bad_usage_gets_one_message(shop, words, cause):
    assert cause in refusal(shop, *words)


def test_bad_settings_and_ranks_get_one_message(shop, run):
    assert "TRACEFOLD_TIMING='fast'" in refusal(shop, "config", timing="fast")
    assert "TRACEFOLD_MODE='x'" in refusal(shop, "run", "true", mode="x")
    assert "its ranks are 0 to 1" in refusal(shop, "dump", run, "--rank", 2)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:len(data) // 2], lambda data: b"text\n" * 200],
                         ids=["empty", "cut", "other"])
@pytest.mark.parametrize("file, anchor", [*zip(RESULT_FILES, RESULT_FILES), ("traces.def", "traces.otf2"),
                                          ("traces/1.def", "traces.otf2"), ("traces/1.evt", "traces.otf2")])
def test_a_damaged_file_gets_one_message_that_names_it(shop, run, file, anchor, damage):
    shutil.copytree(run, shop / "bad")
    (shop / "bad" / file).write_bytes(damage((run / file).read_bytes()))
    for command in ("report", "score", "info"):
        assert f"bad/{file}: " in refusal(shop, command, f"bad/{anchor}")


def test_replay_compares_the_times(shop, run, mpi):
    verdict = json.loads(shop.run(*launcher(mpi, 2), "tracefold", "replay", run, "--json").stdout)
    recorded, replayed = verdict["recorded"], verdict["replayed"]
    regions = shop.regions(run).values()
    in_mpi = sum(region["inclusive_seconds"] for region in regions
                 if region["paradigm"] == "mpi" and region["name"] not in ("MPI_Init", "MPI_Finalize"))
    assert recorded["mpi_seconds"] == pytest.approx(in_mpi)
    assert recorded["seconds"] < shop.json("report", run)["seconds"]
    # A busy machine can make the waits longer, but nothing may make them shorter.
    assert replayed["compute_seconds"] >= recorded["compute_seconds"] * 0.999
    assert verdict["skipped"] == {}


def test_replay_has_a_status_for_its_tolerance(shop, run):
    replay = [*launcher("mpich", 2), "tracefold", "replay", run, "--tolerance"]
    assert "OUTSIDE" in shop.run(*replay, "0%", status=1).stdout
    assert "within" in shop.run(*replay, "1000000 %").stdout


def test_replay_refuses_once_for_the_job(shop, run, mpi):
    (shop / "cut.tfold").write_bytes((run / "trace.tfold").read_bytes()[:-9])
    for ranks, file, cause in ((3, run, "mpirun -n 2"), (2, "cut.tfold", "cut short"), (2, "none", "No such file")):
        [message] = messages_in(shop.run(*launcher(mpi, ranks), "tracefold", "replay", file, status=2))
        assert str(file) in message and cause in message


def test_a_replay_can_be_recorded_and_shows_the_same_messages(shop, run):
    def messages(of):
        keys = ("rank", "region", "event", "comm", "peer", "tag", "bytes", "capacity", "sent", "received")
        return [[event.get(key) for key in keys] for event in shop.events(of) if event["region"].startswith("MPI_")]

    shop.run(*launcher("openmpi", 2), "tracefold", "run", "tracefold", "replay", run, mode="folded", dir="again")
    assert messages("again") == messages(run)


@pytest.mark.parametrize("file", RESULT_FILES)
def test_a_warning_that_came_after_a_file_was_written_is_shown(shop, run, file):
    shutil.copytree(run, shop / "copy")
    manifest = json.loads((shop / "copy/manifest.json").read_text())
    (shop / "copy/manifest.json").write_text(json.dumps(manifest | {"warnings": ["the disk was full"]}))
    for command in ("report", "info"):
        assert shop.json(command, f"copy/{file}")["warnings"] == ["the disk was full"]
    assert "the disk was full" in shop.run("tracefold", "dump", f"copy/{file}").stderr
