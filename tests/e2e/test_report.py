"""The report's tables, on a program of known counts and sizes and on other tools' samples."""
import csv
import gzip
import io
import json
import shutil
import subprocess
import tarfile
from collections import Counter
from operator import itemgetter
from xml.etree import ElementTree

import otf2
import pytest

import tfold_maker as make
from harness import ALL_MODES, BUILD, PROJECT, RESULT_FILES, launcher, line_of
from test_tfold_limits import PASSES, limited, sending, write

SAMPLES = PROJECT.parent / "shared/samples"
SOURCE = "known_traffic.c"
CLOCK = "perf::TASK-CLOCK"
# Each with what a CSV reader is to get.
HOSTILE = {'a,"b"': 'a,"b"', "two\r\nlines": "two\r\nlines", "=1+1": "'=1+1", "'quoted": "''quoted",
           "\x1b[2Jé": "\\x1b[2Jé"}
MATRIX = {**{(rank, (rank + 1) % 4): (10, 1500 * (rank + 1)) for rank in range(4)},
          **{(rank, rank): (1, 1) for rank in range(4)}, (3, 1): (1, 40000), (2, 0): (1, 0)}
SIZES = [(0, 0, 1, 0), (1, 1, 4, 4), (64, 127, 5, 500), (128, 255, 10, 2000), (256, 511, 15, 5500),
         (512, 1023, 10, 7000), (32768, 65535, 1, 40000)]


def samples(pattern):
    """Without any, the test is skipped."""
    return [pytest.param(path, id=path.parent.name) for path in sorted(SAMPLES.glob(pattern))]


@pytest.fixture(scope="module")
def run(module_shop, mpi):
    """Open MPI's run has histograms, and MPICH's exact times."""
    program = module_shop.build(f"mpicc.{mpi}", SOURCE)
    module_shop.run(*launcher(mpi, 4), program, *HOSTILE, mode=ALL_MODES, dir=mpi, metrics=CLOCK,
                    timing="exact" if mpi == "mpich" else "histogram")
    return module_shop / mpi


def report(shop, run, *options):
    return json.loads(shop.run("tracefold", "report", run, "--json", *options).stdout)


def table(run, *options):
    text = subprocess.run([BUILD / "bin/tracefold", "report", run, "--csv", *options], capture_output=True,
                          check=True).stdout.decode()
    titles, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert text.endswith("\r\n") and len(set(titles)) == len(titles) and all(len(row) == len(titles) for row in rows)
    return [dict(zip(titles, row)) for row in rows]


def paths_of(rows):
    """The names down to each row of a tree."""
    paths = {}
    for row in rows:
        paths[str(row["id"])] = (*paths.get(str(row["parent"]), ()), row["name"])
    return [paths[str(row["id"])] for row in rows]


def spreads_in(result):
    return {region["name"]: spread for region, spread in zip(result["regions"], result["regions_spread"])}


@pytest.mark.parametrize("file", ["", "trace.tfold", "traces.otf2"])
def test_the_matrix_and_the_sizes_are_those_of_the_program(shop, run, file):
    mpi = report(shop, run / file)["mpi"]
    assert {(cell["sender"], cell["receiver"]): (cell["messages"], cell["bytes"]) for cell in mpi["matrix"]} == MATRIX
    assert [tuple(sizes.values()) for sizes in mpi["sizes"]] == SIZES
    for name in ("matrix", "sizes"):
        assert table(run / file, "--table", name) == [{key: str(row[key]) for key in row} for row in mpi[name]]


def test_call_sites_have_their_lines_counts_and_sizes(shop, run):
    mpi = report(shop, run)["mpi"]
    sites = {site["site"].rpartition("/")[2]: site for site in mpi["sites"]}

    def at(text):
        return sites[f"{SOURCE}:{line_of(SOURCE, text)}"]

    assert mpi["source"].endswith("trace.tfold") and mpi["notes"] == []
    assert itemgetter("function", "caller", "calls")(at("MPI_Isend")) == ("MPI_Isend", "ring", 40)
    assert at("MPI_Isend")["sent"] == at("MPI_ANY_SOURCE")["received"] == dict(bytes=15000, count=40, min=100, mean=375,
                                                                               max=800)
    assert at("MPI_Send(out, 0")["sent"] == dict(bytes=0, count=1, min=0, mean=0, max=0)
    assert at("MPI_PROC_NULL")["sent"] == dict(bytes=0, count=0, min=None, mean=None, max=None)
    assert at("MPI_Allreduce")["sent"] == dict(bytes=192, count=4, min=48, mean=48, max=48)
    assert sum(site["mpi_share"] for site in mpi["sites"]) == pytest.approx(1)
    assert sum(site["application_share"] for site in mpi["sites"]) == pytest.approx(mpi["share"])
    assert not {"MPI_Init", "MPI_Finalize"} & {site["function"] for site in mpi["sites"]}
    assert [row["sent_bytes"] for row in table(run, "--table", "sites")] == [
        str(site["sent"]["bytes"]) for site in mpi["sites"]]


def test_the_times_of_sites_and_ranks_are_those_of_the_events(shop, run):
    lengths, in_mpi, entered = {}, Counter(), None
    for event in shop.events(run / "traces.otf2"):
        if event["event"] == "enter":
            entered = event["time"]
        elif event["event"] == "leave" and event["region"].startswith("MPI_"):
            lengths.setdefault(event["region"], []).append(event["time"] - entered)
            if event["region"] not in ("MPI_Init", "MPI_Finalize"):
                in_mpi[event["rank"]] += event["time"] - entered
    for file in RESULT_FILES:
        mpi = report(shop, run / file)["mpi"]
        for function in ("MPI_Isend", "MPI_Wait", "MPI_Sendrecv", "MPI_Allreduce"):
            [site] = [site for site in mpi["sites"] if site["function"] == function]
            own = lengths[function]
            assert [site[key] for key in ("calls", "min_seconds", "mean_seconds", "max_seconds")] == pytest.approx(
                [len(own), min(own), sum(own) / len(own), max(own)], abs=2e-8), (file, function)
        assert [rank["mpi_seconds"] for rank in mpi["by_rank"]] == pytest.approx(
            [in_mpi[rank] for rank in range(4)], abs=1e-7), file


def test_all_files_give_one_tree_and_one_spread(shop, run, mpi):
    profile, trace, folded = (report(shop, run / file, "--tree", "--by-rank") for file in RESULT_FILES)

    def rows(result, key, pick=lambda row: row):
        """By call path and rank. The hostile names are left out, since XML cannot hold them all."""
        paths, count = paths_of(result["tree"]), len(result["tree"])
        return {(paths[i % count][1:], i // count): pick({name: row[name] for name in row.keys() - {"id", "parent"}})
                for i, row in enumerate(result[key]) if result["tree"][i % count]["paradigm"] != "user"}

    def without_counters(row):
        """OTF2 has none for the start and the end of the program."""
        return {name: row[name] for name in row if "counters" not in name or row["depth"] > 0}

    for key in ("tree", "tree_spread", "tree_by_rank"):
        assert rows(profile, key, without_counters) == rows(trace, key, without_counters)
        assert rows(profile, key) == rows(folded, key) or (mpi == "openmpi" and key != "tree")
    assert profile["slowest_rank"] == trace["slowest_rank"] == folded["slowest_rank"]
    if mpi == "openmpi":
        assert all(row["estimated"] and row["counters"] == {CLOCK: None} for row in folded["tree_by_rank"])
        assert "~" in shop.run("tracefold", "report", run / "trace.tfold").stdout
    counts = itemgetter("visits", "bytes_sent", "inclusive_bytes_received")
    assert rows(profile, "tree_by_rank", counts) == rows(folded, "tree_by_rank", counts)
    tree = {path[1:]: row for path, row in zip(paths_of(profile["tree"]), profile["tree"])}
    assert [tree[("main",) + ("descend",) * depth]["visits"] for depth in (1, 2, 3, 4)] == [4, 3, 2, 1]
    assert (tree["main", "ring"]["bytes_sent"], tree["main", "ring"]["inclusive_bytes_sent"]) == (0, 15000)
    assert sum(row["exclusive_seconds"] for row in tree.values()) == pytest.approx(tree[()]["inclusive_seconds"])
    assert sum(row["exclusive_counters"][CLOCK] for row in tree.values()) == tree[()]["counters"][CLOCK]


@pytest.mark.parametrize("file", RESULT_FILES)
def test_a_rank_that_never_visits_counts_as_zero(shop, run, file):
    result = report(shop, run / file)
    spreads = spreads_in(result)
    assert spreads["lonely"]["visits"] == dict(min=0, min_rank=0, mean=0.25, max=1, max_rank=2)
    assert spreads["descend"]["visits"] == dict(min=1, min_rank=0, mean=2.5, max=4, max_rank=3)
    time = spreads["lonely"]["exclusive_seconds"]
    assert (time["min"], time["max_rank"], time["mean"]) == (0, 2, pytest.approx(time["max"] / 4))
    assert time["max"] >= 0.05
    descend = next(region for region in result["regions"] if region["name"] == "descend")
    assert descend["inclusive_seconds"] == descend["exclusive_seconds"]


def test_the_text_has_sentences_and_then_tables(shop, run):
    text = shop.run("tracefold", "report", run, "--top", 0).stdout
    sentences = text.split("\n\n")[1].splitlines()
    assert sentences == report(shop, run)["summary"] and all(sentence.endswith(".") for sentence in sentences)
    assert sentences[-1].startswith("The run sent 46 point-to-point messages with 53.7 KiB together")
    assert f"MPI_Isend at {SOURCE}:{line_of(SOURCE, 'MPI_Isend')}\n" in text and "\x1b" not in text
    assert "5.86 KiB  39.1 KiB         -       1 B  3\n" in text
    tree = shop.run("tracefold", "report", run, "--tree", "--top", 3).stdout.split("\n\n")[2].splitlines()
    assert tree[1].startswith("100.0%") and "    main  (" in tree[2] and "more call paths" in tree[4]


def test_derived_metrics(shop, run):
    options = ["--metric", f"busy = {CLOCK}/1e9/time", "--metric", f"idle=time-{CLOCK}/1e9", "--metric",
               "size=bytes/visits", "--metric", "never=1/(1/bytes_put)", "--metric", "more=-(size+1)*2"]
    regions = {region["name"]: region for region in report(shop, run, *options)["regions"]}
    lonely = regions["lonely"]
    assert lonely["metrics"]["busy"]["exclusive"] < 0.2 and lonely["metrics"]["idle"]["inclusive"] == pytest.approx(
        lonely["inclusive_seconds"] - lonely["counters"][CLOCK] / 1e9)
    assert regions["ring"]["metrics"]["size"] == dict(exclusive=0, inclusive=7500)
    assert regions["MPI_Isend"]["metrics"]["more"]["exclusive"] == -752
    assert all(region["metrics"]["never"] == dict(exclusive=None, inclusive=None) for region in regions.values())
    ring = next(row for row in table(run, *options) if row["name"] == "ring")
    assert (float(ring["inclusive_size"]), ring["inclusive_never"]) == (7500, "")
    assert "size excl  size incl" in shop.run("tracefold", "report", *options, run).stdout
    message = shop.run("tracefold", "report", run, "--metric", "x=time/cycles", status=2).stderr
    assert "position 8" in message and "'cycles'" in message and CLOCK in message


@pytest.mark.parametrize("options", [[], ["--tree"], ["--by-rank"]])
def test_names_stay_text_in_csv(run, options):
    assert set(HOSTILE.values()) <= {row["name"] for row in table(run / "trace.tfold", *options)}


def test_it_says_what_a_file_lacks_and_takes_the_next_best(shop, run):
    shutil.copytree(run, shop / "run")
    assert "Name its directory" in report(shop, "run/profile.cubex")["mpi"]["notes"][1]
    (shop / "run/trace.tfold").write_bytes(b"broken")
    mpi = report(shop, "run")["mpi"]
    assert mpi["source"] == "run/traces.otf2" and len(mpi["matrix"]) == len(MATRIX)
    assert "trace.tfold cannot be used" in mpi["notes"][0] and "no lines" in mpi["notes"][1]
    (shop / "run/traces.otf2").unlink()
    (shop / "run/trace.tfold").write_bytes(make.file_of(sending(10, ranks=4).items()))
    assert "other MPI calls than the profile" in report(shop, "run")["mpi"]["notes"][1]
    (shop / "run/trace.tfold").unlink()
    mpi = report(shop, "run")["mpi"]
    assert mpi["matrix"] is mpi["sizes"] is mpi["sites"][0]["sent"]["count"] is None
    refusal = shop.run("tracefold", "report", "run", "--csv", "--table", "matrix", status=2)
    assert refusal.stdout == "" and "TRACEFOLD_MODE=profile,folded" in refusal.stderr


def test_a_long_archive_beside_a_profile_is_not_read(shop):
    write(shop, sending(10**8))
    (shop / "run").mkdir()
    limited(shop, "export", "--to", "cube", "-o", "run/profile.cubex")
    (shop / "run/traces.otf2").write_bytes(b"never opened")
    assert "over 50,000,000 events" in report(shop, "run")["mpi"]["notes"][1]


def test_loops_are_not_expanded(shop):
    write(shop, sending(PASSES // 1000, ranks=4000))
    mpi = json.loads(limited(shop, "report", "--json").stdout)["mpi"]
    assert len(mpi["matrix"]) == 4000 and {cell["messages"] for cell in mpi["matrix"]} == {PASSES // 1000}
    assert len(limited(shop, "report").stdout.splitlines()) < 90
    write(shop, sending(PASSES, fields=(0, 0, make.Rising(3), 8), ranks=2))
    assert json.loads(limited(shop, "report", "--json").stdout)["mpi"]["sizes"][0]["messages"] == 2 * PASSES
    write(shop, sending(PASSES, fields=(0, 0, 7, make.Rising(0)), ranks=2))
    mpi = json.loads(limited(shop, "report", "--json").stdout)["mpi"]
    assert mpi["sites"][0]["calls"] == 2 * PASSES and mpi["sizes"] is None and "one by one" in mpi["notes"][0]


@pytest.mark.parametrize("options, cause", [
    ("--csv --json", "--csv does not go with --json"), ("--table sites", "--table needs --csv"),
    ("--csv --table site", "use ranks, sites, matrix, sizes"), ("--by-rank", "needs --csv or --json"),
    ("--csv --table sites --metric a=1", "does not go with --metric"), ("--metric time", "NAME=formula"),
    ("--metric time=1", "name is taken"), ("--metric 2=1", "no digit first"), ("--metric a=1 --metric a=2", "taken")])
def test_bad_options_are_refused(shop, options, cause):
    write(shop, sending(10))
    result = shop.run("tracefold", "report", "a.tfold", *options.split(), status=2)
    assert result.stdout == "" and cause in result.stderr


def cube_paths(profile):
    """By the id of each node in the file."""
    with tarfile.open(profile) as archive:
        program = ElementTree.parse(archive.extractfile("anchor.xml")).find("program")
    names = {region.get("id"): region.findtext("name") for region in program.findall("region")}
    paths, pending = {}, [((), node) for node in program.findall("cnode")]
    for above, node in pending:
        paths[node.get("id")] = (*above, names[node.get("calleeId")])
        pending += [(paths[node.get("id")], child) for child in node.findall("cnode")]
    return paths


@pytest.mark.parametrize("profile", samples("cubex/*/*.cubex"))
@pytest.mark.parametrize("scope", ["inclusive", "exclusive"])
def test_a_sample_profile_gives_what_cube_gives(profile, scope):
    [file] = profile.parent.glob(f"{scope[:4]}.csv*")
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as lines:
        expected = list(csv.DictReader(lines, skipinitialspace=True))
    rows, paths = table(profile, "--tree", "--by-rank"), cube_paths(profile)
    found = {(path, row["rank"]): row for path, row in zip(paths_of(rows), rows)}
    assert len(found) == len(expected)
    times = {}
    for row in expected:
        path = paths[row.pop("Cnode ID")]
        own = found[path, row.pop("Thread ID")]
        times.setdefault(path, []).append(float(row.pop("time")))
        assert float(own[f"{scope}_seconds"]) == pytest.approx(times[path][-1], rel=1e-5, abs=2e-8)
        for name in row.keys() - {"min_time", "max_time", "task_migration_loss", "task_migration_win"}:
            assert int(own.get(f"{scope}_{name}") or own[name]) == int(row[name]), (path, name)
    rows = table(profile, "--tree")
    for path, row in zip(paths_of(rows), rows):
        own = times[path]
        holders = [own[int(row[f"{scope}_seconds_{end}_rank"])] for end in ("min", "max")]
        figures = [float(row[f"{scope}_seconds{key}"]) for key in ("", "_mean", "_min", "_max")]
        assert figures + holders == pytest.approx(
            [sum(own), sum(own) / len(own), *[min(own), max(own)] * 2], rel=1e-5, abs=2e-8 * len(own))


@pytest.mark.parametrize("anchor", samples("otf2/*/traces.otf2"))
def test_a_sample_trace_gives_what_otf2s_own_reader_adds_up(shop, anchor):
    times, sent, messages = Counter(), Counter(), Counter()
    with otf2.reader.open(str(anchor)) as trace:
        resolution, ranks = trace.timer_resolution, list(trace.definitions.locations)
        for location, event in trace.events:
            rank = ranks.index(location)
            if isinstance(event, (otf2.events.Enter, otf2.events.Leave)):
                times[event.region.name, rank] += event.time if isinstance(event, otf2.events.Leave) else -event.time
            elif isinstance(event, otf2.events.MpiSend):
                sent[rank, event.receiver] += event.msg_length
                messages[rank, event.receiver] += 1
    result = report(shop, anchor, "--by-rank")
    found = {(row["name"], row["rank"]): row["inclusive_seconds"] for row in result["regions_by_rank"]}
    assert [found[key] for key in times] == pytest.approx([ticks / resolution for ticks in times.values()], abs=2e-8)
    matrix = {(cell["sender"], cell["receiver"]): (cell["messages"], cell["bytes"]) for cell in result["mpi"]["matrix"]}
    assert len(sent) == 2 and matrix == {pair: (messages[pair], sent[pair]) for pair in sent}
