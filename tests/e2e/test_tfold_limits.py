"""Folded traces with right checksums that are huge, inconsistent or beyond the limits."""
import json

import pytest
import zstandard

import tfold_maker as make
from harness import launcher, messages_in
from tfold_maker import OUT, SEND, Node, Rising, Step, loop, runs
from tfold_reader.container import DEFINITIONS, GRAPH, RUN, STATISTICS, TIMESTAMPS

NAMES = ["main", "MPI_Init", "MPI_Send"]
PASSES = (10**15 // 4 - 4) // 3  # On 4 ranks, with 3 events each, and 4 for main and MPI_Init.
EXPANDING = [["dump"], ["export", "--to", "otf2", "-o", "out"]]
UNFOLDING = [["report"], ["score"], ["dump", "--loops"], ["export", "--to", "cube", "-o", "out"], *EXPANDING]


def sending(passes, pattern=None, fields=(0, 0, 7, 8), gap=5, **options):
    """main calls MPI_Init, and then MPI_Send in a loop."""
    pattern = runs((0, passes - 1), (1, 1)) if pattern is None else pattern
    edges = [(2, passes - 1, gap), (OUT, 1, gap)] if pattern else [(2, passes, gap)]
    return make.sections_of(NAMES, [
        Node(0, 0, [Step([(1, 1, 0)]), Step([(2, 1, 0)], callee=2), Step(edges, pattern, callee=3)]),
        Node(1, 1, [Step([(OUT, 1, 100)])]),
        Node(1, 2, [Step([(1, passes, 0)]), Step([(OUT, passes, 2)], kind=SEND, fields=fields)])], **options)


def recursion(names, depth):
    """The last name calls itself."""
    calling = [Node(index, min(index, len(names) - 1), [Step([(1, 1, 1)]), Step([(OUT, 1, 1)], callee=index + 2)])
               for index in range(depth - 1)]
    return calling + [Node(depth - 1, len(names) - 1, [Step([(OUT, 1, 1)])])]


def write(shop, sections):
    (shop / "a.tfold").write_bytes(make.file_of(sections.items() if isinstance(sections, dict) else sections))


def limited(shop, command, *options, status=0, then=""):
    """In 2 GiB of memory, and with files of at most 64 MiB."""
    return shop.run("bash", "-c", f'ulimit -v 2097152 -f 65536; tracefold "$@" {then}', "-", command, "a.tfold",
                    *options, status=status)


def assert_refused(shop, words, cause, then=""):
    [message] = limited(shop, *words, status=2, then=then).stderr.splitlines()
    assert "a.tfold: " in message and cause in message
    assert not (shop / "out").exists()


def test_a_tiny_file_of_a_quadrillion_events_is_reported(shop):
    write(shop, sending(PASSES, ranks=4))
    assert (shop / "a.tfold").stat().st_size < 500
    info = json.loads(limited(shop, "info", "--json").stdout)
    assert (info["ranks"], info["events"], info["seconds"]) == (4, 10**15, pytest.approx((7 * PASSES + 100) / 1e9))
    assert "1,000,000,000,000,000" in limited(shop, "info").stdout
    regions = {region["name"]: region for region in json.loads(limited(shop, "report", "--json").stdout)["regions"]}
    assert (regions["MPI_Send"]["visits"], regions["MPI_Send"]["bytes_sent"]) == (4 * PASSES, 32 * PASSES)
    assert regions["MPI_Send"]["exclusive_seconds"] == pytest.approx(8 * PASSES / 1e9)
    assert regions["main"]["exclusive_seconds"] == pytest.approx(20 * PASSES / 1e9)
    assert f"{4 * PASSES:,}" in limited(shop, "report").stdout
    assert f"{4 * PASSES:,}" in limited(shop, "score").stdout
    assert limited(shop, "dump", "--loops").stdout.count(f"loop {PASSES}x") == 4
    limited(shop, "export", "--to", "cube", "-o", "a.cubex")
    assert shop.regions("a.cubex")["MPI_Send"]["bytes_sent"] == 32 * PASSES


def test_it_is_expanded_only_as_far_as_there_is_room(shop):
    write(shop, sending(PASSES, ranks=4))
    assert_refused(shop, ["export", "--to", "otf2", "-o", "out"], "1e+15 events would take at least")
    assert_refused(shop, ["dump"], "1e+15 events would take at least", then="> lines")
    lines = limited(shop, "dump", then="| head -n 5").stdout.splitlines()
    assert [json.loads(line)["event"] for line in lines] == ["enter", "enter", "leave", "enter", "send"]
    assert "No space left" in limited(shop, "dump", status=2, then="> /dev/full").stderr
    limited(shop, "export", "--to", "otf2", "-o", "out", "--from", "100000", "--to-time", "100000.00001")
    assert shop.regions("out")["MPI_Send"]["visits"] == pytest.approx(4 * 10_000 / 7, abs=8)


@pytest.mark.parametrize("lag", [0, 3])
def test_sizes_that_never_repeat_are_not_added_up_for_days(shop, lag):
    write(shop, sending(PASSES, fields=(0, 0, 7, Rising(lag)), ranks=2))
    assert f"{2 * PASSES:,}" in limited(shop, "score").stdout
    assert_refused(shop, ["export", "--to", "cube", "-o", "out"], "one by one")


def test_a_period_is_not_searched_for_days(shop):
    # Two rounds in each pass of the pattern hide the period from its loop.
    pattern = loop(10**14, runs((0, 1), (1, 1), (0, 1), (1, 1))) + runs((2, 1))
    write(shop, make.sections_of(["main", "often", "rarely"], [
        Node(0, 0, [Step([(1, 1, 0)]), Step([(1, 2 * 10**14, 1), (2, 2 * 10**14, 1), (OUT, 1, 1)], pattern, callee=2),
                    Step([(1, 2 * 10**14, 1)], callee=3)]),
        Node(1, 1, [Step([(OUT, 4 * 10**14 + 1, 1)])]), Node(1, 2, [Step([(OUT, 2 * 10**14, 1)])])]))
    assert "rarely" in limited(shop, "dump", "--loops").stdout


def nested(depth, tokens):
    return tokens if depth == 0 else loop(1, nested(depth - 1, tokens))


def bomb():
    stream = zstandard.ZstdCompressor().compressobj()
    megabyte = stream.compress(bytes(2**20)) + stream.flush()
    return make.unsigned(2) + make.unsigned(2**32) + make.blob(megabyte * 2**12)


def replaced(kind, content):
    return sending(10) | {kind: content}


HOSTILE = {
    "no way out": (lambda: sending(10, pattern=()), "a loop has no way out"),
    "way out first": (lambda: sending(10, pattern=runs((1, 1), (0, 9))), "a loop has no way out"),
    "left twice": (lambda: sending(10, pattern=runs((0, 9), (1, 2))), "as often as it is reached"),
    "no such edge": (lambda: sending(10, pattern=runs((0, 9), (2, 1))), "an edge that does not exist"),
    "events wrap": (lambda: sending(10, pattern=loop(2**32, loop(2**32, runs((0, 1)))) + runs((1, 1))),
                    "a thread's count of events"),
    "all events wrap": (lambda: sending(2**58, ranks=64), "the count of all events"),
    "time wraps": (lambda: sending(2**40, gap=2**30), "a sum of nanoseconds"),
    "bytes wrap": (lambda: sending(2**40, fields=(0, 0, 7, 2**30)), "a sum of bytes"),
    "deep loops": (lambda: sending(10, pattern=nested(200, runs((0, 9))) + runs((1, 1))), "the depth of"),
    "negative time": (lambda: replaced(RUN, make.run(1, 10, shorter_by=11)), "negative"),
    "zstd bomb": (lambda: replaced(GRAPH, b"\0" + bomb()), "unfolds to"),
    "ranks": (lambda: replaced(DEFINITIONS, make.definitions(NAMES, 2**30)), "unfolds to"),
    "communicators": (lambda: replaced(DEFINITIONS, make.definitions(NAMES, 1, 2**30)), "unfolds to"),
    "two whole parts": (lambda: [*sending(10).items(), *list(sending(10).items())[2:]], "not the only one"),
    "few timestamps": (lambda: [*(sending(2**40) | {RUN: make.run(1, 10, timing=1)}).items(), (TIMESTAMPS, bytes(9))],
                       "timestamps do not fit"),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_every_command_refuses(shop, name):
    sections, cause = HOSTILE[name]
    write(shop, sections())
    for words in [["info"], *UNFOLDING]:
        assert_refused(shop, words, cause)


def test_stored_counts_have_to_agree(shop):
    write(shop, sending(10, events=34))
    assert len(shop.events("a.tfold")) == 34
    write(shop, sending(10, events=35))
    for words in UNFOLDING:
        assert_refused(shop, words, "as many events")


def test_a_graph_that_never_ends_is_not_walked(shop):
    write(shop, sending(10**8, pattern=(), events=3 * 10**8 + 4))
    assert_refused(shop, ["dump"], "a loop has no way out")


def test_a_newer_file_says_which_version_it_needs(shop):
    (shop / "a.tfold").write_bytes(make.file_of([(STATISTICS, b"anything")], version=300))
    for words in [["info"], *UNFOLDING]:
        assert_refused(shop, words, "needs a Tracefold that reads format version 300")


def test_deep_calls_and_long_names_are_read(shop):
    names = ["main", "f" * 500_000, "recurse"]
    write(shop, make.sections_of(names, recursion(names, 20_000)))
    visits = {region["name"]: region["visits"]
              for region in json.loads(limited(shop, "report", "--json").stdout)["regions"]}
    assert visits == dict(zip(names, [1, 1, 19_998]))
    assert limited(shop, "dump", "--loops").stdout.count("recurse") == 19_998


def test_replay_refuses_what_it_could_not_finish(shop):
    names = ["main", "MPI_Init", "MPI_Comm_free"]
    nodes = [Node(0, 0, [Step([(1, 1, 0)]), Step([(2, 1, 0)], callee=2), Step([(OUT, 1, 0)], callee=3)]),
             Node(1, 1, [Step([(OUT, 1, 100)])]), *recursion(names, 2000)[2:]]
    nodes[2] = nodes[2]._replace(parent=1)
    for sections, cause in ((sending(PASSES), "one by one"), (make.sections_of(names, nodes), "depth of MPI calls")):
        write(shop, sections)
        [message] = messages_in(shop.run(*launcher("mpich", 1), "tracefold", "replay", "a.tfold", status=2))
        assert "a.tfold: " in message and cause in message
