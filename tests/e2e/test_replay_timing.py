"""What a replay plans and says about time. A busy machine can make its waits longer, but never shorter."""
import json

import pytest

from harness import launcher, line_of, messages_in
from tfold_reader.comparison import checked_trace


@pytest.fixture(scope="module")
def imbalance(module_shop):
    return module_shop.build("mpicc.openmpi", "imbalance.c")


@pytest.fixture(scope="module")
def run(module_shop, imbalance):
    module_shop.run(*launcher("openmpi", 2), imbalance, "opposite", "allreduce", 200, 500, mode="folded", dir="run")
    return module_shop / "run"


def verdict_of(shop, run, *options, ranks=2):
    return json.loads(shop.run(*launcher("openmpi", ranks), "tracefold", "replay", run, "--json", *options).stdout)


def gaps_before(shop, run, function, rank):
    gaps, left = [], 0
    for event in shop.events(run, "--rank", rank):
        if event["event"] == "enter" and event["region"] == function:
            gaps.append(event["time"] - left)
        elif event["event"] == "leave" and event["region"].startswith("MPI_"):
            left = event["time"]
    return gaps


def test_ranks_that_take_turns_are_replayed_so(shop, run):
    [rhythm] = checked_trace(shop, run / "trace.tfold").rhythms
    assert sum(part.rounds for part in rhythm.bins) + len(rhythm.outliers) == 199
    assert rhythm.excess > 0.1
    # In each step, one rank spins for 1.5 ms. Averages would need two thirds of that.
    assert verdict_of(shop, run)["replayed"]["seconds"] > 200 * 1.5e-3 * 0.95


def test_the_verdict_adds_up_over_ranks_and_call_sites(shop, run):
    verdict = verdict_of(shop, run, "--seed", 7)
    assert verdict["seed"] == 7 and [rank["rank"] for rank in verdict["by_rank"]] == [0, 1]
    for side in ("recorded", "replayed"):
        whole = verdict[side]
        assert whole["seconds"] == max(rank[side]["seconds"] for rank in verdict["by_rank"])
        for key in ("mpi_seconds", "compute_seconds"):
            assert sum(rank[side][key] for rank in verdict["by_rank"]) == pytest.approx(whole[key])
        assert sum(site[side]["mpi_seconds"] for site in verdict["call_sites"]) == pytest.approx(
            whole["mpi_seconds"], abs=1e-6)
    [site] = (site for site in verdict["call_sites"] if site["function"] == "MPI_Allreduce")
    assert site["calls"] == 400 and site["site"].endswith(f"imbalance.c:{line_of('imbalance.c', 'MPI_Allreduce(')}")
    assert site["recorded"]["compute_seconds"] >= 200 * 2e-3 * 0.99
    text = shop.run(*launcher("openmpi", 2), "tracefold", "replay", run).stdout
    assert "Seconds by rank" in text and f"MPI_Allreduce at {site['site']}" in text


@pytest.mark.parametrize("scale", [0, 0.5, 2])
def test_compute_times_are_scaled(shop, run, scale):
    verdict = verdict_of(shop, run, "--compute-scale", scale)
    planned = verdict["replayed"]["compute_seconds"] - verdict["behind_seconds"]
    assert verdict["compute_scale"] == scale
    assert planned == pytest.approx(scale * verdict["recorded"]["compute_seconds"], abs=1e-4)


@pytest.mark.parametrize("timing", ["histogram", "exact", "1us"])
def test_one_slow_step_in_a_long_ring_survives(shop, timing):
    program = shop.build("mpicc.openmpi", "timing.c")
    shop.run(*launcher("openmpi", 2), program, "one_slow_step", mode="folded", timing=timing, dir="run")
    shop.run(*launcher("openmpi", 2), "tracefold", "run", "tracefold", "replay", "run", mode="folded", timing="exact",
             dir="again")
    gaps = gaps_before(shop, "again", "MPI_Sendrecv", 1)
    assert len(gaps) == 10_000 and gaps.index(max(gaps)) == 6789 and max(gaps) > 0.3
    # The other rank waits for it there, and does not compute.
    assert gaps_before(shop, "again", "MPI_Sendrecv", 0)[6789] < max(gaps) / 2
    messages = json.loads(shop.run("tracefold", "info", "again", "--messages", "--json").stdout)["messages"]
    assert messages.pop("matched") == 20_000 and not any(messages.values())


def test_what_is_skipped_or_substituted_is_said_first(shop, mpi):
    shop.run(*launcher(mpi, 2), shop.build(f"mpicc.{mpi}", "timing.c"), "own_operator_and_file", mode="folded",
             dir="run")
    (shop / "result.dat").write_text("the user's")
    result = shop.run(*launcher(mpi, 2), "tracefold", "replay", "run", "--json")
    skipped, substituted = messages_in(result)
    assert "MPI_File_write_all (2)" in skipped and "--io-dir" in skipped
    assert "user-defined reductions as sums" in substituted
    assert json.loads(result.stdout)["skipped"] == {"MPI_File_open": 2, "MPI_File_write_all": 2, "MPI_File_close": 2}
    assert (shop / "result.dat").read_text() == "the user's"
