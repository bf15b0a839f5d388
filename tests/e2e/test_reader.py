"""The reader library and tracefold.reader, against dump and report."""
import csv
import gc
import io
import itertools
import json
import os
import random
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas
import pytest

import tfold_maker as make
from harness import ALL_MODES, BUILD, PROGRAMS, PROJECT, RESULT_FILES, launcher
from stored import STORED_TRACES
from test_tfold_limits import PASSES, sending

PACKAGES = BUILD / "lib/tracefold/python"
sys.path.insert(0, str(PACKAGES))
from tracefold.reader import Error, Run  # noqa: E402

PYTHONS = [sys.executable, *filter(None, os.environ.get("PYTHONS", "").split(":"))]
LINKING = [f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltracefold_reader"]
ODD_NAME = b'not\xff\xc0UTF-8 "\n\xc3\xa9'
TRACES = ["run", "run/traces.otf2", "histograms", "files/trace.tfold", "files/traces.otf2", "threads",
          "threads/traces.otf2", "comms", "values", *STORED_TRACES]
PROFILES = ["run", *(f"run/{name}" for name in RESULT_FILES), "histograms", "files", "threads", "values",
            *STORED_TRACES]


def short(run):
    return getattr(run, "name", run)


@pytest.fixture(scope="module")
def runs(module_shop):
    shop, exact = module_shop, {"mode": ALL_MODES, "timing": "exact"}
    heat = shop.build("mpicc.openmpi", PROJECT / "examples/heat.c", "-lm")
    shop.run(*launcher("openmpi", 2), heat, 100, 8, dir="run", metrics="perf::TASK-CLOCK", **exact)
    shop.run(*launcher("openmpi", 2), heat, 100, 8, dir="histograms", mode="folded", metrics="perf::TASK-CLOCK")
    shop.run(*launcher("mpich", 2), shop.build("mpicc.mpich", "files.c"), dir="files", **exact)
    shop.run(*launcher("openmpi", 4), shop.build("mpicc.openmpi", "communicators.c"), dir="comms", **exact)
    shop.run("env", "OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", shop.build("gcc", "openmp.c", "-fopenmp"),
             "sharing", 2, dir="threads", **exact)
    shop.run(shop.build("gcc", "annotated_values.c"), dir="values", **exact)
    shop.environment["PYTHONPATH"] = str(PACKAGES)
    return shop


def dumped(shop, run, *options):
    """With the two things that JSON has otherwise: nested counters, and infinities as text."""
    events = shop.events(run, *options)
    for event in events:
        event.update({f"counters.{name}": value for name, value in event.pop("counters", {}).items()})
        if event.get("type") == "real":
            event["value"] = float(event["value"])
    return events


def flattened(row):
    flat = {}
    for key, value in row.items():
        joint = "." if key.endswith("counters") else "_"
        flat.update({key + joint + inner: value[inner] for inner in value} if isinstance(value, dict) else {key: value})
    return flat


def finite(rows):
    return [{key: None if value in (float("inf"), -float("inf")) else value for key, value in row.items()}
            for row in rows]


@pytest.mark.parametrize("name", TRACES, ids=short)
def test_events_are_those_of_dump(runs, name):
    run, expected = Run(runs / name, errors="replace"), dumped(runs, name)
    events = list(run.events())
    assert events == expected and len(events) == run.facts()["events"] > 0
    assert [list(event) for event in events] == [list(event) for event in expected]
    keys = dict.fromkeys(key for event in expected for key in event)
    assert run.event_table() == {key: [event.get(key) for event in expected] for key in keys}
    for thread in run.threads():
        own = [event for event in events if (event["rank"], event["thread"]) == (thread["rank"], thread["thread"])]
        assert list(run.events(thread["rank"], thread["thread"])) == own and len(own) == thread["events"]
    assert list(run.events(rank=0)) == [event for event in events if event["rank"] == 0]
    assert list(run.events(thread=0)) == [event for event in events if event["thread"] == 0]


@pytest.mark.parametrize("name", PROFILES, ids=short)
def test_profiles_are_those_of_report(runs, name):
    run = Run(runs / name, errors="replace")
    for key, options, whole, by_rank in [("regions", [], run.profile, run.profile_by_rank),
                                         ("tree", ["--tree"], run.call_paths, run.call_paths_by_rank)]:
        report = json.loads(runs.run("tracefold", "report", name, "--json", "--by-rank", *options).stdout)
        assert finite(whole()) == [flattened(total) | flattened(spread)
                                   for total, spread in zip(report[key], report[f"{key}_spread"])]
        assert by_rank() == [flattened(row) for row in report[f"{key}_by_rank"]]
        last = report["ranks"] - 1
        assert by_rank(last) == [row for row in by_rank() if row["rank"] == last] != []
    assert (run.notes(), run.warnings()) == (report["notes"], report["warnings"])


@pytest.mark.parametrize("name", ["run", *(f"run/{name}" for name in RESULT_FILES), "histograms", "threads"])
def test_facts_are_those_of_info(runs, name):
    run, info = Run(runs / name), runs.json("info", name)
    facts, keys = run.facts(), ["ranks", "threads", "seconds", "complete", "timing"]
    assert [facts[key] for key in keys] == [info[key] for key in keys]
    assert (facts["file"], facts["format"]) == (str(runs / info["file"]), info["format"].split()[0])
    assert facts["events"] == (None if name.endswith("cubex") else info["events"])
    assert run.command() == info["command"]
    assert [rank["rank"] for rank in run.ranks()] == list(range(info["ranks"]))
    assert sum(rank["threads"] for rank in run.ranks()) == len(run.threads()) == info["threads"]
    assert max(rank["seconds"] for rank in run.ranks()) == info["seconds"]
    places = [{(row["name"], row["paradigm"], row["file"], row["line"]) for row in rows}
              for rows in (run.profile(), run.regions())]
    assert places[0] <= places[1]


def test_histograms_give_no_times_and_mark_their_estimates(runs):
    run = Run(runs / "histograms")
    assert not run.facts()["has_timestamps"]
    assert not [key for key in run.event_table() if key in ("time", "paused") or key.startswith("counters")]
    assert all(row["estimated"] and row["counters.perf::TASK-CLOCK"] is None for row in run.profile_by_rank())
    assert all(row["counters.perf::TASK-CLOCK"] is not None for row in run.profile()) and run.notes()
    assert not any(row["estimated"] for row in Run(runs / "run").profile_by_rank())
    runs.run("tracefold", "export", "histograms", "--to", "otf2", "-o", "made")
    assert Run(runs / "made").facts()["timing"] == "synthesized"


def test_members_turn_peers_into_world_ranks(runs):
    run = Run(runs / "comms")
    members = run.members()
    sides = {(row["comm"], row["world_rank"]): row["side"] for row in members}
    inter = {row["comm"] for row in members if row["side"] == 1}
    world = {(row["comm"], row["side"], row["peer"]): row["world_rank"] for row in members}
    sent, received = [], []
    for event in run.events():
        if event["event"] in ("send", "receive"):
            comm, rank = event["comm"], event["rank"]
            other = rank if comm == 1 else world[comm, sides[comm, rank] ^ (comm in inter), event["peer"]]
            sent.append((comm, rank, other)) if event["event"] == "send" else received.append((comm, other, rank))
    assert sorted(sent) == sorted(received) and inter & {comm for comm, *_ in sent}


def test_values_and_odd_bytes_survive(runs):
    shutil.copy(runs / "values/trace.tfold", path := runs / os.fsdecode(b"odd\xff.tfold"))
    run = Run(os.fsencode(path))
    assert run.facts()["file"] == str(path)
    values = [event["value"] for event in run.events() if "value" in event]
    assert values == [0, 255, 256, -1, 2**31 - 1, 2**31, -2**31, -2**31 - 1, 2**63 - 1, -2**63, 2**64 - 1,
                      "a\udcfe", "", 1234.5, -float("inf")]
    [row] = [row for row in run.profile() if row["name"].encode(errors="surrogateescape") == ODD_NAME]
    assert row["counters.seconds"] == 1234.5 and row["inclusive_seconds"] < 100
    assert row["name"] in set(pandas.DataFrame(run.event_table())["region"])


def test_pandas_takes_every_table(runs):
    run = Run(runs / "comms")
    for rows in (run.ranks(), run.threads(), run.regions(), run.members(), run.call_paths_by_rank()):
        assert pandas.DataFrame(rows).shape == (len(rows), len(rows[0]))
    events = pandas.DataFrame(run.event_table())
    assert [str(events[key].dtype) for key in ("rank", "time", "bytes")] == ["int64", "float64", "float64"]
    pandas.testing.assert_frame_equal(events.fillna(0), pandas.DataFrame(run.events()).fillna(0), check_like=True)
    text = runs.run("tracefold", "report", "comms", "--csv", "--tree").stdout
    assert list(run.call_paths()[0]) == next(csv.reader(io.StringIO(text)))
    pandas.testing.assert_frame_equal(pandas.DataFrame(run.call_paths()).fillna(""),
                                      pandas.read_csv(io.StringIO(text), float_precision="round_trip").fillna(""),
                                      check_dtype=False)


@pytest.mark.parametrize("name", ["run/trace.tfold", "run/traces.otf2"])
def test_iterators_go_on_side_by_side_and_after_the_run(runs, name):
    def open_files():
        return os.listdir("/proc/self/fd"), str(runs.folder) in open("/proc/self/maps").read()

    gc.collect()
    before = open_files()
    with Run(runs / name) as run:
        expected, first, second, dropped = list(run.events()), run.events(), run.events(), run.events()
        next(dropped)
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(lambda _: list(run.events()) == expected, range(8)))
    with pytest.raises(Error, match="the run is closed"):
        run.profile()
    run.close()
    assert len(expected) > 2000 and list(zip(first, second)) == list(zip(expected, expected))
    assert list(Run(runs / name).events()) == expected
    del first, second, dropped
    assert open_files() == before


def test_a_quadrillion_events_are_streamed_and_refused_as_a_table(shop):
    (shop / "a.tfold").write_bytes(make.file_of(sending(PASSES, ranks=4).items()))
    run = Run(shop / "a.tfold")
    assert [event["event"] for event in itertools.islice(run.events(3), 3, 6)] == ["enter", "send", "leave"]
    assert {row["name"]: row["visits"] for row in run.profile()}["MPI_Send"] == 4 * PASSES
    with pytest.raises(Error, match="1,000,000,000,000,000 events does not fit"):
        run.event_table()


def test_errors_name_the_file_and_the_cause(runs, shop):
    (shop / "notes.txt").write_text("text")
    run = Run(runs / "run")
    for action, text in [(lambda: Run(shop / "none"), "none: No such file"),
                         (lambda: Run(shop / "notes.txt"), "notes.txt: not a trace.tfold"),
                         (lambda: Run(shop.folder), "it holds no trace.tfold"),
                         (lambda: Run(""), "is empty"),
                         (lambda: Run(f"{runs / 'run'}\0x"), "null byte"),
                         (lambda: Run(runs / "run/profile.cubex").events(), "profile.cubex: a profile has no events"),
                         (lambda: run.events(2), "trace.tfold: there is no rank 2; its ranks are 0 to 1"),
                         (lambda: run.events(2**64), "there is no rank"),
                         (lambda: run.event_table(0, 5), "trace.tfold: there is no thread 5 in rank 0"),
                         (lambda: run.profile_by_rank(-1), "profile.cubex: there is no rank -1")]:
        with pytest.raises(Error, match=text):
            action()


def test_a_run_stays_the_one_that_was_opened(runs, shop, monkeypatch):
    shutil.copytree(runs / "run", shop / "run")
    monkeypatch.chdir(shop.folder)
    run = Run("run")
    monkeypatch.chdir("/")
    count = run.facts()["events"]
    (shop / "run").rename(shop / "old")
    shutil.copytree(runs / "comms", shop / "run")
    assert len(list(run.events())) == count
    with pytest.raises(Error, match="profile.cubex: it was moved, replaced or removed"):
        run.profile()


@pytest.mark.parametrize("name", ["trace.tfold", "traces/1.evt", "traces.def", "profile.cubex"])
def test_damage_is_an_error_or_changes_nothing(runs, shop, name, capfd):
    shutil.copytree(runs / "run", shop / "run")
    file, chance = shop / "run" / name, random.Random(1)
    opened = shop / "run/traces.otf2" if name.startswith("traces") else file

    def read():
        run = Run(opened)
        return [] if name == "profile.cubex" else list(run.events()), run.call_paths_by_rank()

    whole, expected, refusals = file.read_bytes(), read(), 0
    for turn in range(40):
        place = chance.randrange(len(whole))
        file.write_bytes(whole[:place] + (bytes([whole[place] ^ 16]) + whole[place + 1:] if turn % 2 else b""))
        try:
            assert read() == expected or name == "profile.cubex"  # Its format has no checksums.
        except Error as error:
            refusals += 1
            assert file.name in str(error)
    assert refusals >= 15 and capfd.readouterr() == ("", "")


def test_the_events_before_damage_come_first_and_the_profile_beside_it_is_read(runs, shop):
    shutil.copytree(runs / "run", shop / "run")
    data = bytearray((shop / "run/trace.tfold").read_bytes())
    data[len(data) * 4 // 5] ^= 1  # In the timestamps of rank 1.
    (shop / "run/trace.tfold").write_bytes(data)
    run, events = Run(shop / "run"), []
    with pytest.raises(Error, match="trace.tfold: .*damaged"):
        events.extend(run.events())
    assert events == list(Run(runs / "run").events(0))
    (shop / "run/trace.tfold").write_bytes(data[:50])
    assert Run(shop / "run").profile() == Run(runs / "run").profile()


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("has_headers", [True, False])
def test_reading_records_nothing_and_needs_no_headers(runs, shop, python, has_headers):
    package = shop / "moved/lib/tracefold/python/tracefold"
    if has_headers:
        shutil.copytree(PACKAGES / "tracefold", package)
    else:
        package.mkdir(parents=True)
        for name in ("__init__.py", "_tables.py", "reader.py", "_pickler.so"):
            shutil.copy(PACKAGES / "tracefold" / name, package)
    shutil.copy(BUILD / "lib/libtracefold_reader.so.1", shop / "moved/lib")
    result = shop.run("env", f"PYTHONPATH={package.parent}", python, "-c", f"""
import sys, tracefold.reader
events = tracefold.reader.Run({str(runs / "run")!r}).events()
print(next(events)["event"], "pandas" in sys.modules)
print(*{{line.split()[-1] for line in open("/proc/self/maps") if "libtracefold" in line}})
try:
    from tracefold import region
except ImportError as error:
    print(error)
""", mode="folded")
    first, libraries, *refusal = result.stdout.splitlines()
    assert (first, libraries) == ("enter False", str(shop / "moved/lib/libtracefold_reader.so.1"))
    assert (result.stderr, os.listdir(shop.folder)) == ("", ["moved"])
    assert has_headers or refusal == ["this Tracefold has no region(): it was built without Python's headers"]


def test_the_library_exports_only_its_interface(shop):
    symbols = shop.run("nm", "-D", "--defined-only", BUILD / "lib/libtracefold_reader.so").stdout
    assert {line.split()[-1] for line in symbols.splitlines() if " A " not in line} == \
        {f"tracefold_reader_{name}@@TRACEFOLD_READER_1" for name in ("open", "select", "next", "free", "failure")}


def test_cpp_has_the_same_rows_and_keeps_its_promises(runs):
    # With another layout of std::string than the library's, and checked for memory errors and leaks.
    runs.run("g++", "-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror", "-pthread",
             "-D_GLIBCXX_USE_CXX11_ABI=0", "-fsanitize=address", PROGRAMS / "reader_client.cpp", "-o", "client",
             *LINKING)
    for name in ("run/trace.tfold", "run/traces.otf2"):
        runs.run("./client", "check", name)
    for name, table in itertools.product(["run", "histograms"], ["events", "profile", "call_paths_by_rank"]):
        lines = runs.run("./client", "print", name, table).stdout.splitlines()
        assert list(map(json.loads, lines)) == list(getattr(Run(runs / name), table)())


def test_the_example_counts_as_the_report_does(runs):
    runs.run("clang++", "-std=c++20", PROJECT / "examples/read_messages.cpp", "-o", "read_messages", *LINKING)
    *pairs, last = runs.run("./read_messages", "run").stdout.splitlines()
    report = runs.json("report", "run")
    assert pairs == ["{sender} -> {receiver}: {bytes} bytes".format(**cell) for cell in report["mpi"]["matrix"]] != []
    assert last.startswith(f"most time: {report['regions'][0]['name']}, ")


def examples_in(language):
    return re.findall(f"```{language}\n(.*?)```", (PROJECT / "docs/reading.md").read_text(), re.DOTALL)


def test_the_examples_of_the_manual_run(runs, monkeypatch, capsys):
    monkeypatch.chdir(runs.folder)
    names = {}
    exec("\n".join(examples_in("python")), names)
    report = runs.json("report", "run")
    assert "exchange_halos" in capsys.readouterr().out
    assert names["by_rank"].loc["MPI_Waitall"].sum() == pytest.approx(
        runs.regions("run")["MPI_Waitall"]["exclusive_seconds"])
    assert "heat/main/solve/exchange_halos/MPI_Waitall" in {path.replace("-mpicc.openmpi", "")
                                                            for path in names["paths"]["path"]}
    assert names["matrix"].to_dict() == {(cell["sender"], cell["receiver"]): cell["bytes"]
                                         for cell in report["mpi"]["matrix"]}

    [program] = examples_in("cpp")
    (runs / "manual.cpp").write_text(program)
    runs.run("g++", "-std=c++17", "manual.cpp", "-o", "manual", *LINKING)
    lines = runs.run("./manual").stdout.splitlines()
    assert lines[0] == f"rank 0 sent {int(names['matrix'][0, 1])} bytes" == f"rank 0 sent {names['sent']} bytes"
    assert len(lines) == 1 + len(report["regions"])
