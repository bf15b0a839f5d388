"""export: whole runs, times from histograms, excerpts, CUBE, and what it refuses."""
import filecmp
import os
import pty
import signal
import subprocess
import time

import pytest
from otf2 import events as records

from exports import check_causality, export, paired_messages, printed_records
from harness import ALL_MODES, PROJECT, Workshop, launcher, messages_in
from otf2_checks import COLLECTIVES, Archive, checked_archive, rank_of

CLOCK = "perf::TASK-CLOCK"
PROGRAMS = {"heat": (4, PROJECT / "examples/heat.c", 60, 100), "windows": (3, "windows.c"), "files": (2, "files.c"),
            "intercommunicator": (4, "arguments.c", "intercommunicator"), "threads": (2, "threads.c", "exchanges")}


@pytest.fixture(scope="module")
def runs(module_shop):
    """Each program with exact times; heat also with histograms, as "drawn"."""
    for name, (ranks, source, *arguments) in PROGRAMS.items():
        command = [*launcher("openmpi", ranks), module_shop.build("mpicc.openmpi", source, "-pthread"), *arguments]
        module_shop.run(*command, mode=ALL_MODES, timing="exact", metrics=CLOCK if name == "heat" else "", dir=name)
        if name == "heat":
            module_shop.run(*command, mode="profile,folded", dir="drawn")
    return module_shop


def between_operations(archive, first_share, last_share):
    """Ticks, and the options for them, that cut through rank 0's communication."""
    times = sorted(event.time for event in archive.of_rank(0, object)
                   if type(event).__name__.startswith(("Mpi", "Rma", "Io")))
    first, last = (times[int(share * len(times))] for share in (first_share, last_share))
    begin = min(events[0].time for events in archive.events.values())
    return first, last, ["--from", f"{first - begin}ns", "--to-time", f"{last - begin}ns"]


def refusal(shop, *words):
    before = sorted(shop.folder.rglob("*"))
    [message] = shop.run("tracefold", *words, status=2).stderr.splitlines()
    assert sorted(shop.folder.rglob("*")) == before
    return message


@pytest.mark.parametrize("name", PROGRAMS)
def test_exact_times_give_the_archive_of_the_run(shop, runs, name):
    assert export(shop, runs / name / "trace.tfold", "out").stderr == ""
    files = ["traces.def", *(f"traces/{file.name}" for file in (runs / name / "traces").glob("*.*"))]
    assert filecmp.cmpfiles(runs / name, shop / "out", files, shallow=False) == (files, [], [])


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_archive_of_tracefold_survives_import_and_export(shop, runs, name):
    shop.run("tracefold", "import", runs / name, "-o", "again.tfold")
    export(shop, "again.tfold", "out")
    assert printed_records(shop, "out/traces.otf2") == printed_records(shop, runs / name / "traces.otf2")


def test_a_bound_gives_a_valid_archive(shop, runs):
    shop.run("tracefold", "import", runs / "heat", "-o", "coarse.tfold", "--timing", "50us")
    export(shop, "coarse.tfold", "out")
    coarse, exact = ([event.time for event in archive.of_rank(1, records.Enter)]
                     for archive in (checked_archive(shop, "out"), Archive(runs / "heat/traces.otf2")))
    assert 0 < max(abs(one - other) for one, other in zip(coarse, exact, strict=True)) <= 50000


def test_histograms_give_causal_times_that_say_they_are_synthesized(shop, runs):
    [message] = messages_in(export(shop, runs / "drawn", "out"))
    assert "synthesized" in message
    assert check_causality(checked_archive(shop, "out")) == (60 * 8, 3)
    anchor = " ".join(shop.run("otf2-print", "--show-info", "out/traces.otf2").stdout.split())
    assert "Description the times are synthesized" in anchor and "SYNTHESIZED_TIMES Property value true" in anchor
    info = shop.json("info", "out")
    assert info["warnings"] == shop.json("report", "out")["warnings"] == [message.removeprefix("tracefold: warning: ")]
    assert info["seconds"] == pytest.approx(shop.json("info", runs / "drawn")["seconds"], rel=0.1)


@pytest.mark.parametrize("file", ["trace.tfold", "traces.otf2"])
def test_a_window_has_the_records_and_whole_messages_of_its_time(shop, runs, file):
    whole = Archive(runs / "heat/traces.otf2")
    first, last, options = between_operations(whole, 0.31, 0.73)
    assert "excerpt" in export(shop, runs / "heat" / file, "out", *options).stderr
    window = checked_archive(shop, "out", for_scalasca=False)
    assert sorted(paired_messages(window)) == \
        sorted(pair for pair in paired_messages(whole) if first <= pair[2] and pair[3] <= last) != []
    for rank in range(4):
        part, everything = ([(event.time, event.region.name) for event in archive.of_rank(rank, records.Enter)]
                            for archive in (window, whole))
        assert part[0] == (first, "main") and window.of_rank(rank, records.Leave)[-1].time == last
        assert [call for call in part if call[0] > first] == [call for call in everything if first < call[0] <= last]


def test_chosen_ranks_keep_their_numbers_and_the_messages_among_them(shop, runs):
    export(shop, runs / "heat", "out", "--ranks", "0,2-3")
    part, whole = checked_archive(shop, "out", for_scalasca=False), Archive(runs / "heat/traces.otf2")
    assert sorted(map(rank_of, part.events)) == [0, 2, 3] and part.of_rank(0, COLLECTIVES) == []
    assert sorted(paired_messages(part)) == sorted(pair for pair in paired_messages(whole) if 1 not in pair[0][1:3])
    assert shop.regions("out")["MPI_Allreduce"]["visits"] == 3 * 3
    report = shop.json("report", "out")
    spreads = {region["name"]: spread for region, spread in zip(report["regions"], report["regions_spread"])}
    assert spreads["MPI_Allreduce"]["visits"] == {"min": 3, "min_rank": 0, "mean": 3, "max": 3, "max_rank": 0}
    assert not [sentence for sentence in report["summary"] if "rank 1" in sentence.lower()]


@pytest.mark.parametrize("name", ["windows", "files", "intercommunicator", "threads"])
@pytest.mark.parametrize("file", ["trace.tfold", "traces.otf2"])
def test_no_operation_is_left_with_one_end(shop, runs, name, file):
    whole = Archive(runs / name / "traces.otf2")
    cuts = [between_operations(whole, *shares)[2] for shares in [(0, 0.3), (0.2, 0.6), (0.5, 0.9)]]
    for number, options in enumerate([*cuts, ["--ranks", "1"]]):
        export(shop, runs / name / file, f"{number}", *options)
        assert checked_archive(shop, f"{number}", for_scalasca=False).events


@pytest.mark.parametrize("run, file", [("heat", "trace.tfold"), ("heat", "traces.otf2"), ("drawn", "trace.tfold")])
def test_a_cube_file_has_the_totals_of_the_profile(shop, runs, run, file):
    export(shop, runs / run / file, "out.cubex", to="cube")
    exported, profile = shop.regions("out.cubex"), shop.regions(runs / run / "profile.cubex")
    assert exported.keys() == profile.keys()
    for name, region in profile.items():
        assert exported[name]["inclusive_seconds"] == pytest.approx(region["inclusive_seconds"], rel=1e-3, abs=1e-7)
        assert all(exported[name][key] == region[key] for key in ("visits", "bytes_sent", "bytes_received"))
    assert exported["main"]["counters"] == profile["main"]["counters"]


def test_nothing_is_overwritten(shop, runs):
    (shop / "empty").mkdir()
    export(shop, runs / "files", "empty/")
    assert sorted(os.listdir(shop / "empty")) == ["traces", "traces.def", "traces.otf2"]
    (shop / "mine").write_text("data")
    (shop / "link").symlink_to("nowhere")
    for out in ("empty", "mine", "link"):
        for command in (["export", "--to", "otf2"], ["export", "--to", "cube"], ["import"]):
            assert f"{out}: it already" in refusal(shop, *command, runs / "files", "-o", out)
    assert (shop / "mine").read_text() == "data"


@pytest.mark.parametrize("options, words", [
    (["--to", "paje", "-o", "out"], "use otf2, cube or perfetto"), (["-o", "out"], "--to is required"),
    (["--to", "otf2"], "-o is required"), (["--to", "otf2", "-o", "no/out"], "no directory no"),
    (["--to", "cube", "-o", "out", "--ranks", "0"], "only with --to otf2"),
    *((["--to", "otf2", "-o", "out", *options], words) for options, words in [
        (["--ranks", "0-2"], "trace.tfold: there is no rank 2"), (["--ranks", "1-0"], "such as 0,4-7"),
        (["--from", "2h"], "trace.tfold: --from is past the end"), (["--from", "1 parsec"], "'1 parsec' is not valid"),
        (["--from", "2ms", "--to-time", "0.001"], "later than --from")])])
def test_bad_options_are_named(shop, runs, options, words):
    assert words in refusal(shop, "export", runs / "files", *options)


def test_a_failure_leaves_nothing(shop, runs):
    good = (runs / "heat/trace.tfold").read_bytes()
    (shop / "bad.tfold").write_bytes(good[:-200] + bytes([good[-200] ^ 1]) + good[-199:])
    assert "bad.tfold" in refusal(shop, "export", "bad.tfold", "--to", "otf2", "-o", "out")
    for command in ("export --to otf2", "export --to cube", "import"):
        result = shop.run("sh", "-c", f"ulimit -f 2; exec tracefold {command} {runs / 'heat'} -o out", status=2)
        assert "out was not written" in result.stderr and "too large" in result.stderr
    assert os.listdir(shop.folder) == ["bad.tfold"]


def start_on_terminal(shop, *words):
    terminal, device = pty.openpty()
    process = subprocess.Popen(["tracefold", *map(str, words)], cwd=shop.folder, env=shop.environment,
                               stdout=subprocess.PIPE, stderr=device)
    os.close(device)
    return process, terminal


def shown_on(terminal):
    text = b""
    with pytest.raises(OSError):
        while True:
            text += os.read(terminal, 4096)
    os.close(terminal)
    return text


def test_progress_is_shown_only_on_a_terminal_and_after_a_while(shop, runs):
    process, terminal = start_on_terminal(shop, "dump", runs / "heat")
    piped = subprocess.Popen(process.args, env=shop.environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stdout.peek() and piped.stdout.peek()
    time.sleep(0.6)  # Both are held up by their full pipes.
    assert piped.communicate()[1] == b"" and process.communicate()[0].endswith(b"}\n")
    text = shown_on(terminal)
    assert text.startswith(b"\r\x1b[Ktracefold: dumping ") and text.endswith(b"%\r\x1b[K") and b"\n" not in text
    started = time.monotonic()
    process, terminal = start_on_terminal(shop, "report", runs / "heat/traces.otf2")
    assert shown_on(terminal) == b"" or time.monotonic() - started > 0.5
    assert process.wait() == 0


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("long"))
    heat = shop.build("mpicc.openmpi", PROJECT / "examples/heat.c")
    shop.run(*launcher("openmpi", 2), heat, 30000, 4, mode="folded", dir="run")
    return shop / "run"


def hold_up_once_it_opens(process, name):
    """For longer than progress takes to appear."""
    while name not in subprocess.run(["ls", "-l", f"/proc/{process.pid}/fd"], capture_output=True, text=True).stdout:
        assert process.poll() is None
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.55)
    process.send_signal(signal.SIGCONT)


def test_reading_an_archive_shows_progress(shop, long_run):
    export(shop, long_run, "out")
    for words, step in [(["report", "out"], b"adding up"), (["info", "out", "--messages"], b"matching messages"),
                        (["import", "out", "-o", "in.tfold"], b"folding")]:
        process, terminal = start_on_terminal(shop, *words)
        hold_up_once_it_opens(process, ".evt")
        text = shown_on(terminal)
        assert process.wait() == 0 and (b"tracefold: reading " in text or step in text) and b"%\r\x1b[K" in text


def test_an_interrupted_export_leaves_nothing(shop, long_run):
    process, terminal = start_on_terminal(shop, "export", long_run, "--to", "otf2", "-o", "out")
    hold_up_once_it_opens(process, "(deleted)")  # Its scratch file.
    assert os.read(terminal, 4096).startswith(b"\r\x1b[Ktracefold: ")
    process.terminate()
    assert process.wait() == -signal.SIGTERM and os.listdir(shop.folder) == []
    assert shown_on(terminal).endswith(b"\r\x1b[K")


def test_a_window_of_histograms_is_lined_up(shop, long_run):
    seconds = shop.json("info", long_run)["seconds"]
    regions = shop.regions(long_run)
    start = regions["MPI_Init"]["inclusive_seconds"] / 2
    middle, width = (start + seconds) / 2, (seconds - start) / 300
    export(shop, long_run, "out", "--from", middle, "--to-time", middle + width)
    messages, _ = check_causality(checked_archive(shop, "out", for_scalasca=False))
    assert messages >= shop.regions("out").get("MPI_Waitall", {"visits": 0})["visits"] - 8
    assert shop.json("info", "out")["seconds"] == pytest.approx(width, abs=1e-8)
