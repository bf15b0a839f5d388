"""`report` on jobs that hang, while they run and after they are killed."""
import contextlib
import json
import os
import signal
import time

import pytest

from harness import TIME_LIMIT, launcher, line_of
from mortal import wait_until
from small_programs import compile_text

WORLD = "MPI_COMM_WORLD"


@pytest.fixture(scope="module")
def program(module_shop, mpi):
    return module_shop.build(f"mpicc.{mpi}", "hangs.c", "-g", "-pthread")


def is_running(pid):
    with contextlib.suppress(OSError), open(f"/proc/{pid}/status") as status:
        text = status.read()
        return "State:\tZ" not in text or "Threads:\t1\n" not in text
    return False


class HungJob:
    def __init__(self, shop, process):
        self.shop = shop
        self.process = process

    def report_once(self, is_ready):
        deadline = time.monotonic() + TIME_LIMIT
        while True:
            time.sleep(0.2)
            result = self.shop.run("tracefold", "report", "run", "--json", status=None)
            if result.returncode == 0 and is_ready(report := json.loads(result.stdout)):
                return report
            assert self.process.poll() is None and time.monotonic() < deadline, result.stdout + result.stderr

    def report_with(self, *findings):
        """Waits until there are just these, as kind and ranks."""
        return self.report_once(lambda report: findings_of(report) == sorted(findings))

    def kill(self):
        """The ranks may have sessions of their own, so they are found as the launcher's descendants."""
        family = [self.process.pid]
        for pid in family:
            with contextlib.suppress(OSError):
                for task in os.listdir(f"/proc/{pid}/task"):
                    with open(f"/proc/{pid}/task/{task}/children") as children:
                        family += map(int, children.read().split())
        for pid in family[1:]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.terminate()
        self.shop.finish(self.process, status=None)
        wait_until(lambda: not any(map(is_running, family)))


@contextlib.contextmanager
def hung(shop, mpi, ranks, *command):
    job = HungJob(shop, shop.start(*launcher(mpi, ranks), *command, dir="run"))
    try:
        yield job
    finally:
        job.kill()


def findings_of(report):
    return sorted((finding["kind"], finding["ranks"]) for finding in report.get("findings", []))


def waits_of(report):
    """By ranks and threads: the call, and the kind, peer and tag of all that it waits for."""
    return {(place["ranks"], place["threads"]):
            (place["call"], *((wait["kind"], wait["peer"], wait["tag"]) for wait in place["waits"]))
            for place in report["places"]}


def place_of(report, ranks):
    return next(place for place in report["places"] if place["ranks"] == ranks)


def test_cycles_are_named_while_the_job_runs_and_after_it_is_killed(shop, mpi, program):
    # Rank 4 has a request beside those that it waits for, which leaves a doubt.
    with hung(shop, mpi, 8, program, "receives", "sends", "waits", "polls") as job:
        live = job.report_with(("deadlock", "0,1"), ("deadlock", "2,3"), ("wait_cycle", "4,5"), ("wait_cycle", "6,7"),
                               ("tag_mismatch", "5"), ("missing_from_collective", "5"))
        # A killed job's calls end at its last sign of life, which is a little earlier.
        job.report_once(lambda report: all(place["min_seconds"] > 2 for place in report["places"]))
    for report in live, shop.json("report", "run"):
        assert findings_of(report) == findings_of(live)
        waits = waits_of(report)
        assert sorted(waits.pop(("7", "0"))[1:]) == [("receive", 6, 1), ("receive", 6, 2)]
        assert waits == {("0", "0"): ("MPI_Recv", ("receive", 1, 5)),
                         ("1", "0"): ("MPI_Recv", ("receive", 0, 5)),
                         ("2", "0"): ("MPI_Ssend", ("send", 3, 6)),
                         ("3", "0"): ("MPI_Ssend", ("send", 2, 6)),
                         ("4", "0"): ("MPI_Waitany", ("receive", 5, 3), ("send", 5, 4)),
                         ("5", "0"): ("MPI_Waitall", ("receive", 4, 3), ("collective", None, None)),
                         ("6", "0"): ("MPI_Iprobe", ("receive", "any", 3))}
        assert place_of(report, "5")["waits"][1]["collective"] == "MPI_Ibarrier"
        first = place_of(report, "0")
        assert first["callpath"][1:] == ["main", "receives", "MPI_Recv"]
        assert first["sites"][-1] == f"hangs.c:{line_of('hangs.c', 'never gets one')}"
        assert first["waits"][0]["communicator"] == WORLD
        assert all(place["min_seconds"] >= 1 for place in report["places"])
    assert "Deadlock: ranks 0,1 have waited for each other" in shop.run("tracefold", "report", "run").stdout


def test_absent_and_finished_ranks_are_named(shop, mpi, program):
    with hung(shop, mpi, 9, program, "missing", "tags", "fences", "refusals") as job:
        report = job.report_with(("missing_from_collective", "0,2"), ("tag_mismatch", "4"), ("finalized_peer", "4"),
                                 ("missing_from_collective", "6"))
    assert sorted((absence["call"], absence["waiting"], absence["missing"])
                  for absence in report["missing_from_collectives"]) == [("MPI_Barrier", "0,2", "1"),
                                                                         ("MPI_Win_fence", "6", "5")]
    assert any(finding["text"].endswith("(ranks 2-0:-1), which rank 1 has not reached: "
                                        "rank 1 is outside MPI, in sleep_on.") for finding in report["findings"])
    assert place_of(report, "7,8")["callpath"][-2:] == ["refusals", "sleep_on"]
    assert waits_of(report)["7,8", "0"] == (None,)


def test_a_thread_that_runs_keeps_a_cycle_from_being_named(shop, mpi, program):
    with hung(shop, mpi, 2, program, "threads") as job:
        report = job.report_with(("busy_peer", "1"))
    assert report["findings"][0]["text"] == "Rank 1 waits for rank 0, which is outside MPI, in sleep_on on thread 1."
    assert waits_of(report) == {("0", "0"): ("MPI_Recv", ("receive", 1, 5)),
                                ("1", "0"): ("MPI_Recv", ("receive", 0, 5)),
                                ("0", "1"): (None,),
                                ("1", "1"): ("MPI_Wait", ("receive", "any", "any"))}


def test_fortran_calls_say_what_they_wait_for(shop, mpi):
    with hung(shop, mpi, 2, shop.build(f"mpif90.{mpi}", "hang.f90", "-g")) as job:
        report = job.report_with(("deadlock", "0,1"), ("missing_from_collective", "0"))
    assert waits_of(report) == {("0", "0"): ("MPI_Barrier", ("collective", None, None)),
                                ("1", "0"): ("MPI_Wait", ("receive", 0, 5))}
    assert place_of(report, "1")["sites"][-1] == f"hang.f90:{line_of('hang.f90', 'MPI_Wait')}"


def pids_in(shop):
    files = [shop / f"pid.{rank}" for rank in (0, 1)]
    wait_until(lambda: all(file.exists() and file.read_text() for file in files))
    return [int(file.read_text()) for file in files]


def pair_program(shop, mpi, first, second):
    """Each rank writes its pid, and then does its part."""
    return compile_text(shop, f"""#include <mpi.h>
        #include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        #define WORLD MPI_COMM_WORLD
        int main(void) {{
          int rank;
          MPI_Request requests[2];
          MPI_Init(0, 0);
          MPI_Comm_rank(WORLD, &rank);
          FILE* file = fopen(rank == 0 ? "pid.0" : "pid.1", "w");
          fprintf(file, "%d", getpid()), fclose(file);
          if (rank == 0) {{ {first}; }} else {{ {second}; }}
          return MPI_Finalize();
        }}""", "pair", f"tracefold-mpicc.{mpi}", "-w")


RECEIVE = "MPI_Recv(0, 0, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE)"
SEND = "MPI_Send(0, 0, MPI_INT, 1 - rank, 0, WORLD)"


def test_a_stopped_rank_is_not_part_of_a_deadlock(shop):
    program = pair_program(shop, "openmpi", f"{RECEIVE}; {SEND}",
                           f'while (access("go", F_OK) != 0) usleep(1000); {SEND}; {RECEIVE}')
    with hung(shop, "openmpi", 2, program) as job:
        job.report_once(lambda report: waits_of(report).get(("0", "0")) == ("MPI_Recv", ("receive", 1, 0)))
        os.kill(pids_in(shop)[0], signal.SIGSTOP)
        (shop / "go").touch()
        report = job.report_once(lambda report: findings_of(report) != [("none", "")])
    assert findings_of(report) == [("busy_peer", "1")] and "no sign of life" in report["findings"][0]["text"]


def test_a_halo_exchange_with_a_wrong_tag_gets_the_hint(shop):
    halo = "MPI_Irecv(0, 0, MPI_INT, 1 - rank, 1, WORLD, requests); " \
           "MPI_Isend(0, 0, MPI_INT, 1 - rank, 1 + rank, WORLD, requests + 1); " \
           "MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)"
    with hung(shop, "openmpi", 2, pair_program(shop, "openmpi", halo, halo)) as job:
        report = job.report_once(lambda report: ("tag_mismatch", "0") in findings_of(report))
    assert "rank 0 waits for a message with tag 1 from rank 1" in report["findings"][0]["text"]


@pytest.mark.parametrize("end, kind", [("raise(SIGKILL)", "first_to_end"), ("MPI_Abort(WORLD, 3)", "abort")])
def test_the_rank_that_ended_the_job_is_named(shop, end, kind):
    shop.run(*launcher("openmpi", 2), pair_program(shop, "openmpi", RECEIVE, end), dir="run", status=None)
    assert findings_of(shop.json("report", "run")) == [(kind, "1")]
