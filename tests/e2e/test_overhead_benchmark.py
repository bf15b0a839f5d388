"""The overhead benchmark's statistics, verdicts and turn-taking. Nothing here depends on speed."""
import sys
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benchmarks"))
from bench import Bench, CommandFailed  # noqa: E402
from overhead.lockstep import Job, run_in_turns, state_of  # noqa: E402
from overhead.table import Table, interval  # noqa: E402


@pytest.mark.parametrize("count, expected", [(1, (1, 1)), (5, (1, 5)), (7, (1, 7)), (8, (2, 7)), (20, (6, 15))])
def test_the_interval_is_that_of_the_sign_test(count, expected):
    assert interval(range(count, 0, -1)) == expected


def table_of(**columns):
    table = Table()
    row = table.row("call", "ns", ".1f")
    for column, values in columns.items():
        if isinstance(values, str):
            row.cells[column].failure = values
        else:
            row.cells[column].values = values
    return table


@pytest.mark.parametrize("values, verdict", [
    ([1, 2, 3], "met"), ([1, 2, 4], "met, but an interval spans the limit"), ([4, 5, 6], "MISSED by call (ours)"),
    ([2, 4, 5], "MISSED by call (ours), but an interval spans the limit"), ("failed", "MISSED by call (ours)"),
    ([], "MISSED by call (ours)")])
def test_a_verdict_goes_by_the_median_and_admits_doubt(values, verdict):
    table = table_of(ours=values)
    table.at_most("3 ns", table.rows, ["ours"], 3)
    assert table.verdicts == [f"Target: 3 ns: {verdict}"]


@pytest.mark.parametrize("peers, verdict", [
    ({"a": [3], "b": [4]}, "met"), ({"a": [3], "b": [1]}, "MISSED by call (ours)"),
    ({"a": [3], "b": "failed"}, "met, without b"), ({}, "not measured, for lack of peers")])
def test_no_lead_is_claimed_over_a_peer_that_did_not_run(peers, verdict):
    table = table_of(ours=[2], **peers)
    table.ahead("lead", table.rows, {"ours": ["a", "b"]})
    assert table.verdicts == [f"Target: lead: {verdict}"]


def test_the_table_is_markdown_without_empty_columns():
    assert table_of(ours=[1, 2, 4], peer="failed").markdown(["ours", "absent", "peer"]).splitlines() == [
        "|  | Unit | Runs | Against | ours | peer |", "| --- | --- | ---: | ---: | ---: | ---: |",
        "| call | ns | 3 |  | 2.0 ±1.5 | failed |"]


def start(stack, folder, name, script):
    job = stack.enter_context(closing(Job(Bench(folder, folder, 1).in_subfolder(name), [], 1, ["sh", "-c", script])))
    job.await_gate()
    return job


def test_jobs_that_need_each_other_advance_by_turns(tmp_path):
    script = "for i in 1 2 3; do echo {0} >> ../log; : > ../{0}$i; until [ -e ../{1}$i ]; do :; done; done; echo {0}"
    with ExitStack() as stack:
        jobs = [start(stack, tmp_path, name, script.format(name, other)) for name, other in ("ab", "ba")]
        assert not (tmp_path / "log").exists()
        run_in_turns(jobs, 0.01, list)
        assert [job.output() for job in jobs] == ["a\n", "b\n"]
    assert len(list(groupby((tmp_path / "log").read_text().split()))) >= 4


def test_a_job_is_charged_for_its_sleep(tmp_path):
    with ExitStack() as stack:
        jobs = [start(stack, tmp_path, name, "exec sleep 0.5") for name in "ab"]
        run_in_turns(jobs, 0.05, list)
    assert all(job.seconds > 0.45 for job in jobs)


def test_a_failure_is_reported_and_no_stopped_job_is_left(tmp_path):
    with ExitStack() as stack:
        failing = start(stack, tmp_path, "failing", "echo broken >&2; exit 3")
        waiting = start(stack, tmp_path, "waiting", "true")
        run_in_turns([failing], 0.01, list)
        with pytest.raises(CommandFailed, match="broken"):
            failing.output()
        assert state_of(waiting.process.pid) == "T"
    assert state_of(waiting.process.pid) == ""
