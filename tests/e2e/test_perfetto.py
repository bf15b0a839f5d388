"""export --to perfetto, read back by the rules that Perfetto's importer has."""
import json
import os
from collections import Counter, defaultdict, namedtuple
from decimal import Decimal

import pytest

from exports import export, paired_messages
from harness import PROJECT, launcher, messages_in
from made_traces import write_ring
from otf2_checks import Archive

CLOCK = "perf::TASK-CLOCK"
SAMPLES = sorted((PROJECT.parent / "shared/samples/otf2").glob("*/traces.otf2"))
Flow = namedtuple("Flow", "sender receiver tag bytes sent received sent_in received_in")


class Imported:
    """Perfetto sorts by time, with the ends of slices first or, in older versions, as they come. It binds a flow
    to the latest slice of its thread, and drops an end that comes before its start."""

    def __init__(self, path, ends_first):
        self.file = json.loads(path.read_bytes().decode(), parse_float=Decimal)
        self.calls, self.flows, self.counters = [], [], defaultdict(list)
        described = [event for event in self.file["traceEvents"] if event["ph"] == "M"]
        self.names = {event["pid"]: event["args"]["name"] for event in described if event["name"] == "process_name"}
        self.threads = [event["tid"] for event in described if event["name"] == "thread_name"]
        assert len(set(self.threads)) == len(self.threads) and 0 not in self.names
        stacks, latest, starts = {thread: [] for thread in self.threads}, {}, {}
        timed = (event for event in self.file["traceEvents"] if event["ph"] != "M")
        for event in sorted(timed, key=lambda event: (event["ts"], ends_first and event["ph"] != "E")):
            rank, time, stack = event["pid"] - 1, int(event["ts"] * 1000), stacks[event["tid"]]
            around = stack[-1][0] if stack else None
            if event["ph"] == "B":
                stack.append((event["name"], time))
            elif event["ph"] == "E":
                self.calls.append((rank, *stack.pop(), time))
            elif event["ph"] == "X" and event["cat"] != "message":
                self.calls.append((rank, event["name"], time, time))
            elif event["ph"] == "C":
                self.counters[rank, event["name"]].append(*event["args"].values())
            elif event["ph"] in "sf":
                bound = latest[event["tid"]]
                assert (bound["name"], bound["ts"]) == ("send" if event["ph"] == "s" else "receive", event["ts"])
                if event["ph"] == "s":
                    assert event["id"] not in starts
                    starts[event["id"]] = rank, time, bound["args"], around
                    continue
                sender, sent, message, call = starts.pop(event["id"])
                assert event["bp"] == "e" and sent < time and message["to"] == rank
                assert bound["args"] == {"from": sender, "tag": message["tag"], "bytes": message["bytes"]}
                self.flows.append(Flow(sender, rank, message["tag"], message["bytes"], sent, time, call, around))
            if event["ph"] in "BX":
                latest[event["tid"]] = event
        assert not starts and not any(stacks.values())


def exported(shop, run, *options):
    warnings = messages_in(export(shop, run, "out.json", *options, to="perfetto"))
    old, new = (Imported(shop / "out.json", ends_first) for ends_first in (False, True))
    assert sorted(old.calls) == sorted(new.calls) and len(old.flows) == len(new.flows)
    (shop / "out.json").unlink()
    assert not [name for name in os.listdir(shop.folder) if "partial" in name]
    return new, warnings


def dumped_calls(shop, run):
    calls, stack = [], []
    for event in shop.events(run):
        if event["event"] == "enter":
            stack.append(round(event["time"] * 1e9))
        elif event["event"] == "leave":
            calls.append((event["rank"], event["region"], stack.pop(), round(event["time"] * 1e9)))
    return calls


@pytest.fixture(scope="module")
def runs(module_shop):
    heat = [*launcher("openmpi", 4), module_shop.build("mpicc.openmpi", PROJECT / "examples/heat.c"), 20, 50]
    module_shop.run(*heat, mode="trace,folded", timing="exact", metrics=CLOCK, dir="exact")
    module_shop.run(*heat, mode="folded", dir="drawn")
    return module_shop


@pytest.mark.parametrize("file", ["trace.tfold", "traces.otf2"])
def test_every_call_message_and_counter_is_there(shop, runs, file):
    trace, warnings = exported(shop, runs / "exact" / file)
    assert trace.names == {rank + 1: f"MPI Rank {rank}" for rank in range(4)}
    expected = dumped_calls(shop, runs / "exact" / file)
    assert Counter(call[:2] for call in trace.calls) == Counter(call[:2] for call in expected)
    assert sorted(trace.calls) == sorted(expected) or "clocks disagree" in warnings[0]
    pairs = paired_messages(Archive(runs / "exact/traces.otf2"))
    assert Counter(flow[:4] for flow in trace.flows) == Counter((*channel[1:], size) for channel, size, _, _ in pairs)
    assert len(pairs) == 160
    assert {flow[-2:] for flow in trace.flows} == {("MPI_Isend", "MPI_Waitall")}
    dumped = {event["counters"][CLOCK] for event in shop.events(runs / "exact" / file, "--rank", 3)
              if "counters" in event}
    assert trace.counters[3, CLOCK] == sorted(dumped)


def test_histograms_get_synthesized_times(shop, runs):
    trace, [warning] = exported(shop, runs / "drawn")
    assert "synthesized" in warning and "synthesized" in trace.file["otherData"]["warnings"]
    assert len(trace.flows) == 160


def test_an_excerpt_keeps_the_times_of_the_run(shop):
    write_ring(shop / "ring", 4, 10)
    trace, [warning] = exported(shop, "ring", "--ranks", "2-3", "--from", "3ms", "--to-time", "4.9ms")
    assert "excerpt of ranks 2,3" in warning and sorted(trace.names) == [3, 4]
    assert trace.flows == [Flow(2, 3, step, 3000, step * 10 ** 6 + 700_000, step * 10 ** 6 + 799_999, "MPI_Send",
                                "MPI_Recv") for step in (3, 4)]


def test_an_excerpt_without_events(shop):
    write_ring(shop / "ring", 4, 2, skew=500_000)
    trace, _ = exported(shop, "ring", "--ranks", "0", "--to-time", "0.1ms")
    assert trace.file["traceEvents"] == []


def test_no_flow_runs_backwards_where_a_clock_is_off(shop):
    write_ring(shop / "ring", 4, 10, skew=300_000)
    trace, [warning] = exported(shop, "ring")
    assert "clocks disagree" in warning and "200 us" in warning and len(trace.flows) == 40


def test_a_receive_without_its_send_has_no_flow(shop):
    write_ring(shop / "ring", 4, 10, lost=1)
    trace, [warning] = exported(shop, "ring")
    assert "0 sends and 1 receives" in warning and len(trace.flows) == 39


@pytest.mark.parametrize("source, arguments", [("threads.c", ["exchanges"]), ("odd_names.c", [])])
def test_threads_odd_names_and_coarse_times(shop, source, arguments):
    program = shop.build("mpicc.openmpi", source, "-pthread")
    shop.run(*launcher("openmpi", 2), program, *arguments, mode="folded", timing="10us", dir="run")
    trace, _ = exported(shop, "run")
    assert len(trace.threads) == shop.json("info", "run")["threads"]
    assert len(trace.flows) == json.loads(
        shop.run("tracefold", "info", "run", "--json", "--messages").stdout)["messages"]["matched"] > 0
    names = Counter(call[1] for call in trace.calls)
    assert names["not\ufffd\ufffdUTF-8"] == names["new\nline"] == (0 if arguments else 2)
    assert names.total() == sum(region["visits"] for region in shop.json("report", "run")["regions"])


@pytest.mark.parametrize("anchor", SAMPLES, ids=[anchor.parent.name for anchor in SAMPLES])
def test_score_p(shop, anchor):
    trace, _ = exported(shop, anchor)
    assert sorted(trace.calls) == sorted(dumped_calls(shop, anchor))
    assert len(trace.flows) == len(paired_messages(Archive(anchor))) > 0
