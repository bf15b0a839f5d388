"""Times several jobs by giving them the machine in short turns, with all the others stopped.

A shared machine's speed wanders by tens of percent within seconds, which hides a difference of 1% between two runs.
Jobs that advance together, some milliseconds at a time, all meet the same machine."""
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from bench import Bench, CommandFailed

# Each rank leaves a file named after its process id, and stops until its first turn.
GATE = ["sh", "-c", ': > "pid.$$"; kill -STOP $$; exec "$@"', "gate"]
LAUNCH_SECONDS = 30
LIMIT_SECONDS = 120


def state_of(pid: int) -> str:
    """R is running and T stopped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return ""


class Job:
    """Its time is the sum of its turns, from the start of its ranks to the end of the last. The launcher is never
    stopped, and its own start and end are not timed."""

    def __init__(self, bench: Bench, launcher: Sequence[str], ranks: int, command: Sequence[str]) -> None:
        self.bench, self.ranks, self.command = bench, ranks, command
        self.seconds = 0.0
        self.timed_out = False
        self.handles: dict[int, int] = {}  # The process id of each rank that is left, by its pidfd.
        with open(bench.folder / "stdout", "wb") as stdout, open(bench.folder / "stderr", "wb") as stderr:
            self.process = subprocess.Popen([*launcher, *GATE, *command], cwd=bench.folder, env=bench.environment,
                                            stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)

    def await_gate(self) -> None:
        deadline = time.monotonic() + LAUNCH_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            pids = [int(file.suffix[1:]) for file in self.bench.folder.glob("pid.*")]
            if len(pids) == self.ranks and all(state_of(pid) == "T" for pid in pids):
                self.handles = {os.pidfd_open(pid): pid for pid in pids}
                return
            time.sleep(0.002)
        self.close()

    def send(self, number: signal.Signals) -> None:
        for handle in self.handles:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, number)

    def run_for(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while self.handles and (left := deadline - time.perf_counter()) > 0:
            for ended in select.select(list(self.handles), [], [], left)[0]:
                del self.handles[ended]
                os.close(ended)

    def is_waiting(self) -> bool:
        return bool(self.handles) and all(state_of(pid) != "R" for pid in self.handles.values())

    def take_turn(self, seconds: float) -> None:
        start = time.perf_counter()
        self.send(signal.SIGCONT)
        self.run_for(seconds)
        # A job that sleeps or waits for a disk keeps its turn, or the wait would pass for free in the others' turns.
        while self.is_waiting() and time.perf_counter() - start < LIMIT_SECONDS:
            self.run_for(0.001)
        self.send(signal.SIGSTOP)
        self.seconds += time.perf_counter() - start
        self.timed_out = self.seconds > LIMIT_SECONDS
        if not self.handles:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(LAUNCH_SECONDS)
        if self.timed_out or not self.handles:
            self.close()

    def close(self) -> None:
        """Leaves no process behind, stopped or running."""
        self.send(signal.SIGKILL)
        while self.handles:
            os.close(self.handles.popitem()[0])
        self.process.terminate()
        try:
            self.process.wait(3)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def output(self) -> str:
        if self.timed_out or self.process.returncode != 0 or self.seconds == 0:
            errors = (self.bench.folder / "stderr").read_text(errors="replace")
            raise CommandFailed(f"{' '.join(self.command)} failed:\n{errors}", self.timed_out)
        return (self.bench.folder / "stdout").read_text(errors="replace")


def run_in_turns(jobs: Sequence[Job], turn_seconds: float, shuffled: Callable[[Sequence[Job]], list[Job]]) -> None:
    while left := [job for job in jobs if job.handles]:
        for job in shuffled(left):
            job.take_turn(turn_seconds)
