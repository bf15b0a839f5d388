"""Runs tests/programs/mortal.c in the background, and watches how far it is."""
import collections
import contextlib
import os
import signal
import struct
import time

from harness import TIME_LIMIT, launcher

LEAVES_PER_STEP = 50
Progress = collections.namedtuple("Progress", "pid steps is_finishing")


def build(shop, mpi):
    """A command for two ranks, or for a lone process if `mpi` is None."""
    if mpi is None:
        return [shop.build("gcc", "mortal.c", "-g", "-DSERIAL", "-pthread")]
    return [*launcher(mpi, 2), shop.build(f"mpicc.{mpi}", "mortal.c", "-g", "-pthread")]


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.0005)


class Job:
    def __init__(self, shop, command, *arguments, **settings):
        self.shop, self.ranks = shop, 1 if len(command) == 1 else 2
        (shop / "progress").write_bytes(bytes(4096))
        self.process = shop.start(*command, *arguments, **settings)

    def __enter__(self):
        wait_until(lambda: all(rank.pid for rank in self.progress()) or self.process.poll() is not None)
        assert all(rank.pid for rank in self.progress()), self.finish().stderr
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill()
        self.finish()

    def progress(self):
        rows = (self.shop / "progress").read_bytes()[:24 * self.ranks]
        return [Progress(*row) for row in struct.iter_unpack("qqq", rows)]

    def kill(self, number=signal.SIGKILL, ranks=None):
        for rank, progress in enumerate(self.progress()):
            if ranks is None or rank in ranks:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(progress.pid, number)

    def finish(self):
        """Returns what it has printed, as a completed process."""
        if not hasattr(self, "result"):
            self.result = self.shop.finish(self.process, status=None)
        return self.result
