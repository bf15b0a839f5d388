"""What is recorded of MPI calls, under both libraries, and that a replay makes the same calls."""
import pytest
from otf2 import events as records

from harness import ALL_MODES, MPI_LIBRARIES, RESULT_FILES, launcher, messages_in
from otf2_checks import COLLECTIVES, SENDS, checked_archive, members

RANKS = 4
PROGRAMS = ["point_to_point", "collectives", "communicators"]


@pytest.fixture(scope="module")
def runs(module_shop, mpi):
    """Each program, unmodified, in all modes and under the PMPI counter: (directory, counts) by name."""
    recorded = {}
    for name in PROGRAMS:
        program = module_shop.build(f"mpicc.{mpi}", f"{name}.c", wrapped=False)
        result, counts = module_shop.run_counted(mpi, RANKS, "tracefold", "run", program,
                                                 mode=ALL_MODES, timing="exact", dir=f"{name}.{mpi}")
        assert result.stdout == "ok\n" and messages_in(result) == []
        recorded[name] = f"{name}.{mpi}", counts
    return recorded


@pytest.mark.parametrize("name", PROGRAMS)
def test_all_three_files_count_the_calls_that_were_made(module_shop, runs, name):
    run, counts = runs[name]
    profile, trace, folded = (module_shop.regions(f"{run}/{file}") for file in RESULT_FILES)
    assert profile == trace == folded
    for function in {function for _, function in counts}:
        assert profile[function]["visits"] == sum(counts.get((rank, function), {"calls": 0})["calls"]
                                                  for rank in range(RANKS))


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_folded_trace_expands_to_the_records_of_the_otf2_trace(module_shop, runs, name):
    run, _ = runs[name]
    trace = module_shop.events(f"{run}/traces.otf2")
    kinds = {event["event"] for event in trace}
    folded = [event for event in module_shop.events(f"{run}/trace.tfold")
              if event["event"] in kinds and event.get("peer") != -2]
    assert len(folded) == len(trace)
    # In OTF2, an intercommunicator's ranks count through both of its groups.
    across = {event["comm"] for event in folded if event.get("tag") == 30 and name == "communicators"}
    for record, event in zip(trace, folded):
        differing = {key for key, value in record.items() if event.get(key) != value}
        assert differing <= ({"peer", "root"} if event.get("comm") in across else set())


@pytest.mark.parametrize("replaying_mpi", MPI_LIBRARIES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_replay_makes_the_same_calls(module_shop, runs, name, replaying_mpi):
    run, counts = runs[name]
    (module_shop / "alone.tfold").write_bytes((module_shop / run / "trace.tfold").read_bytes())
    _, replayed = module_shop.run_counted(replaying_mpi, RANKS, "tracefold", "replay", "alone.tfold")
    assert replayed == counts


def test_messages_have_their_true_peers_tags_and_sizes(module_shop, runs):
    archive = checked_archive(module_shop, runs["point_to_point"][0])
    from_rank_1 = {(to, tag): lengths for (_, sender, to, tag), lengths in archive.messages(SENDS).items()
                   if sender == 1}
    assert from_rank_1 == {
        **{(2, 10 + mode): [4 * (mode + 1)] for mode in range(8)},
        **{(2, 20 + way): [4] for way in range(7)},
        **{(0, 30 + way): [16000] for way in range(7)},
        (0, 41): [4] * 3, (2, 50): [120], (0, 51): [36], (2, 52): [60], (2, 60): [1] * 8, (2, 70): [4],
        (2, 80): [64] * 10, (2, 90): [44], (2, 91): [48]}
    for rank in range(RANKS):
        sends = archive.of_rank(rank, records.MpiIsend)
        assert archive.open_requests(rank) == {send.request_id for send in sends if send.msg_tag == 70}
        assert len(archive.of_rank(rank, records.MpiRequestCancelled)) == 1
        shared = [send.request_id for send in sends if send.msg_tag == 60]
        completed = [event.request_id for event in archive.of_rank(rank, records.MpiIsendComplete)]
        assert [request for request in completed if request in shared] == shared[::-1]


# (sent, received) in ints, from the counting rules, for the root, rank 1, and for rank 2.
PLAIN_INTS = {
    1: [(20, 5), (5, 20), (5, 20), (20, 5), (2, 10), (10, 2),
        (20, 20), (20, 20), (20, 20), (8, 10), (10, 10), (14, 14), (10, 8), (20, 20), (15, 10), (10, 5)],
    2: [(0, 5), (5, 0), (5, 0), (0, 5), (3, 0), (0, 3),
        (20, 20), (20, 20), (20, 20), (12, 10), (14, 14), (22, 22), (10, 12), (20, 20), (10, 15), (5, 10)]}
IN_PLACE_INTS = {
    1: [(20, 5), (0, 15), (0, 15), (15, 0), (0, 8), (8, 0),
        (15, 15), (15, 15), (15, 15), (6, 8), (8, 8), (12, 12), (8, 6), (15, 15), (10, 5), (10, 5)],
    2: [(0, 5), (5, 0), (5, 0), (0, 5), (3, 0), (0, 3),
        (15, 15), (15, 15), (15, 15), (9, 7), (10, 10), (18, 18), (7, 9), (15, 15), (5, 10), (5, 10)]}
OPERATIONS = ("BCAST REDUCE GATHER SCATTER GATHERV SCATTERV ALLREDUCE ALLGATHER ALLTOALL ALLGATHERV "
              "ALLTOALLV ALLTOALLW REDUCE_SCATTER REDUCE_SCATTER_BLOCK SCAN EXSCAN").split()


def test_collectives_have_their_operation_root_and_bytes(module_shop, runs):
    archive = checked_archive(module_shop, runs["collectives"][0])
    for rank in PLAIN_INTS:
        done = archive.of_rank(rank, COLLECTIVES)
        assert [str(event.collective_op).split(".")[-1] for event in done] == OPERATIONS * 4 + ["BARRIER"] * 2
        assert [(event.size_sent / 4, event.size_received / 4) for event in done] == \
            (PLAIN_INTS[rank] + IN_PLACE_INTS[rank]) * 2 + [(0, 0)] * 2
        assert [event.root for event in done[:7]] == [1] * 6 + [0xFFFFFFFF]


def test_each_communicator_has_one_definition_on_all_ranks(module_shop, runs):
    archive = checked_archive(module_shop, runs["communicators"][0])
    by_tag = {}
    for communicator, sender, _, tag in archive.messages(SENDS):
        by_tag.setdefault(tag, {})[communicator] = members(communicator, sender)
    assert {tag: sorted(found.values()) for tag, found in by_tag.items()} == {
        0: [[0, 1, 2, 3]], 1: [[0, 1, 2, 3]], 2: [[2, 0], [3, 1]], 3: [[0, 2, 3]], 4: [[3, 2, 1, 0]],
        5: [[0], [1], [2], [3]], 10: [[3, 0, 2]], 11: [[3, 0, 2]], 20: [[0, 2], [1, 3]], 21: [[0, 1, 2, 3]],
        22: [[0, 1, 2]], 30: [[0, 1, 2, 3]], 31: [[1, 2, 3, 0]], 40: [[0, 1, 2, 3]], 41: [[0, 1, 2, 3]]}
    assert [ends for _, *ends, tag in archive.messages(SENDS) if tag == 30] == [[0, 3]]
    every = [communicator for found in by_tag.values() for communicator in found]
    assert len(set(every)) == len(every)
    grid = next(each for each in archive.definitions.cart_topologies if each.communicator in by_tag[21])
    assert [(axis.size, bool(axis.cart_periodicity.value)) for axis in grid.dimensions] == [(2, True), (2, False)]


@pytest.mark.parametrize("case", ["outlive", "callback"])
def test_communicators_with_unusual_lives_replay(shop, mpi, case):
    shop.run(*launcher(mpi, 2), shop.build(f"mpicc.{mpi}", "lifetimes.c"), case, mode="folded", dir="run")
    kinds = [event["event"] for event in shop.events("run")]
    assert kinds.count("comm_create") == kinds.count("comm_free") > 0
    assert "wall time" in shop.run(*launcher(mpi, 2), "tracefold", "replay", "run").stdout


def test_a_replay_that_would_hang_is_refused(shop, mpi):
    shop.run(*launcher(mpi, 2), shop.build(f"mpicc.{mpi}", "lifetimes.c"), "truncated", mode="folded", dir="run")
    [message] = messages_in(shop.run(*launcher(mpi, 2), "tracefold", "replay", "run", status=2))
    assert "lack their other half" in message
