"""The marks and values that a program can put among its events."""
from __future__ import annotations

import operator
import sys
from array import array

from ._core import encoded, native

TYPE_CHECKING = False  # Importing typing would take longer than all the rest.
if TYPE_CHECKING:
    from typing import Any


def progress() -> None:
    """One step of the outer loop is done."""
    native.progress()


def phase(name: str) -> None:
    """Labels what this thread does from now on."""
    native.phase(encoded(name))


def counter(name: str, value: float) -> None:
    """Records one value of a quantity of the program's, such as a residual."""
    native.counter(encoded(name), value)


def parameter(name: str, value: Any) -> None:
    """Sets a parameter of the open region. Anything but a 64-bit integer is recorded as text."""
    try:
        native.parameter_int(encoded(name), operator.index(value))
    except (TypeError, OverflowError):
        native.parameter_string(encoded(name), encoded(value))


def recording_off() -> None:
    """For all threads of the process, until recording_on()."""
    native.set_recording(False)


def recording_on() -> None:
    native.set_recording(True)


def view(region: str, comm: Any = None) -> list[float]:
    """Collective: each rank's seconds in that region so far, with its callees.

    `comm` is a communicator of mpi4py's. The default is COMM_WORLD, or this process alone if MPI is not in use.
    """
    own = native.seconds_in(encoded(region))
    if comm is None:
        mpi = sys.modules.get("mpi4py.MPI")
        if mpi is None or not mpi.Is_initialized() or mpi.Is_finalized():
            return [own]
        comm = mpi.COMM_WORLD
    seconds = array("d", [0.0]) * (comm.Get_remote_size() if comm.Is_inter() else comm.Get_size())
    comm.Allgather(array("d", [own]), seconds)
    return list(seconds)
