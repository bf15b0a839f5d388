"""Replays of programs with threads, and of others that could hang a replay."""
import json
from collections import Counter, defaultdict

import pytest

from harness import MPI_LIBRARIES, launcher, messages_in

FIELDS = ("event", "peer", "tag", "bytes", "operation", "sent", "received", "sync")
BUFFERING = ["--mca", "btl_vader_eager_limit", "16384"]
# Each case is recorded under one library and replayed under the other.
THERE, BACK = MPI_LIBRARIES, MPI_LIBRARIES[::-1]


@pytest.fixture(scope="module")
def programs(module_shop):
    return {mpi: module_shop.build(f"mpicc.{mpi}", "thread_orders.c", "-pthread") for mpi in MPI_LIBRARIES}


def record(shop, programs, mpi, case, *options):
    shop.run(*launcher(mpi, 2), *options, programs[mpi], case, mode="folded", dir="run")
    return shop.events("run")


def record_replay(shop, mpi, *options):
    """With no time between calls, so that only the recorded order keeps threads apart."""
    shop.run(*launcher(mpi, 2), "tracefold", "run", "tracefold", "replay", "run", "--compute-scale", 0, *options,
             mode="folded", dir="again")
    return shop.events("again")


def by_thread(events):
    """A wildcard is replayed as its match, and threads are numbered as they happen to start."""
    threads = defaultdict(list)
    for event in events:
        if event["event"] not in ("enter", "leave", "turn", "receive_start", "cancel") and \
                not event["event"].startswith(("lock_", "thread_")):
            threads[event["rank"], event["thread"]].append(tuple(event.get(field) for field in FIELDS))
    return Counter((rank, tuple(operations)) for (rank, _), operations in threads.items())


def sends(events):
    return Counter((event["rank"], event["tag"], event["bytes"]) for event in events
                   if event["event"] in ("send", "send_start") and event["peer"] >= 0)


def turns(events):
    return [event for event in events if event["event"] == "turn" and event["before"] != 0]


@pytest.mark.parametrize("case, libraries", [
    ("serialized", THERE), ("serialized", BACK), ("within_a_rank", THERE), ("one_after_another", BACK),
    ("many_wildcards", THERE)])
def test_each_thread_does_the_same_again(shop, programs, case, libraries):
    recorded = record(shop, programs, libraries[0], case)
    assert by_thread(record_replay(shop, libraries[1])) == by_thread(recorded)


def test_threads_with_lanes_of_their_own_only_follow_the_one_that_started_them(shop, programs):
    recorded = record(shop, programs, "openmpi", "own_lanes")
    assert [(turn["lane"], turn["before"]) for turn in turns(recorded)] == [(0, 3)] * 6
    assert by_thread(record_replay(shop, "mpich")) == by_thread(recorded)


def test_one_thread_in_mpi_records_no_turns(shop, programs):
    recorded = record(shop, programs, "openmpi", "funneled")
    assert "turn" not in {event["event"] for event in recorded}
    assert by_thread(record_replay(shop, "openmpi")) == by_thread(recorded)


@pytest.mark.parametrize("libraries", [THERE, BACK], ids="-".join)
@pytest.mark.parametrize("case", ["race_for_tasks", "race_with_sizes"])
def test_threads_that_raced_send_the_same_messages(shop, programs, case, libraries):
    recorded = record(shop, programs, libraries[0], case)
    assert turns(recorded)
    assert "wall time" in shop.run(*launcher(libraries[0], 2), "tracefold", "replay", "run").stdout
    assert sends(record_replay(shop, libraries[1])) == sends(recorded)


def test_sends_that_relied_on_buffering_do_not_wait(shop, programs):
    recorded = record(shop, programs, "openmpi", "head_to_head", *BUFFERING)
    replay = ["tracefold", "replay", "run"]
    assert messages_in(shop.run(*launcher("openmpi", 2), *BUFFERING, *replay)) == []
    [message] = messages_in(shop.run(*launcher("openmpi", 2), *replay))
    assert "buffer sends of up to 6000 bytes" in message
    assert sends(record_replay(shop, "openmpi")) == sends(recorded)


def test_stuck_sends_of_threads_are_received_early(shop, programs):
    record(shop, programs, "openmpi", "threads_head_to_head", *BUFFERING)
    [message] = messages_in(shop.run(*launcher("openmpi", 2), "tracefold", "replay", "run"))
    assert "received messages before their time" in message


def test_a_replay_that_stands_still_says_where_and_ends(shop, programs):
    record(shop, programs, "openmpi", "persistent_head_to_head", *BUFFERING)
    [message] = messages_in(shop.run(*launcher("openmpi", 2), "tracefold", "replay", "run", status=2))
    assert "stood still" in message and "MPI_Wait" in message and "eager limit" in message


@pytest.mark.parametrize("libraries", [THERE, BACK], ids="-".join)
def test_the_other_library_than_the_launchers_gets_one_message(shop, libraries):
    result = shop.run(*launcher(libraries[0], 2), "tracefold", "replay", "run", "--mpi", libraries[1], status=2)
    [message] = messages_in(result)
    assert f"the launcher is that of {libraries[0]}" in message


def test_the_verdict_tells_the_other_threads_time_apart(shop, programs):
    record(shop, programs, "openmpi", "serialized")
    verdict = json.loads(shop.run(*launcher("openmpi", 2), "tracefold", "replay", "run", "--json").stdout)
    for side in ("recorded", "replayed"):
        others = verdict[side]["other_threads_mpi_seconds"]
        at_sites = sum(site[side]["mpi_seconds"] for site in verdict["call_sites"])
        assert others > 0 and at_sites <= (verdict[side]["mpi_seconds"] + others) * 1.01
