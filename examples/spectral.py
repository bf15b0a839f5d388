"""Solves the Allen-Cahn equation in a periodic box by a spectral method, on mpi4py-fft.

Usage: mpirun -n 4 tracefold run python3 -m tracefold spectral.py [STEPS [POINTS]]
"""
import sys
from typing import Any

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray  # type: ignore[import]

import tracefold

WIDTH, TIME_STEP = 0.2, 0.05


class Solver:
    """u_t = WIDTH^2 laplace(u) + u - u^3, with the first term taken implicitly."""

    def __init__(self, points: int) -> None:
        self.points = points
        self.fft = PFFT(MPI.COMM_WORLD, (points,) * 3, dtype=float, planner_effort="FFTW_ESTIMATE")
        x, y, z = (2 * np.pi / points * axis for axis in np.ogrid[self.fft.local_slice(False)])
        waves = (np.minimum(axis, points - axis) for axis in np.ogrid[self.fft.local_slice(True)])
        self.damping = 1 / (1 + TIME_STEP * WIDTH ** 2 * sum(wave ** 2 for wave in waves))
        self.u = newDistArray(self.fft, False)
        self.u[...] = 0.1 * np.sin(x) * np.cos(2 * y) + 0.05 * np.sin(z)

    def react(self) -> Any:
        return self.u + TIME_STEP * (self.u - self.u ** 3)

    def step(self) -> None:
        reacted = self.react()
        with tracefold.region("diffuse"):
            self.fft.backward(self.fft.forward(reacted) * self.damping, self.u)

    def mean_square(self) -> float:
        return float(MPI.COMM_WORLD.allreduce(float(np.sum(self.u ** 2)))) / self.points ** 3


def main(steps: int = 100, points: int = 64) -> None:
    solver = Solver(points)
    for _ in range(steps):
        solver.step()
        tracefold.counter("mean square", solver.mean_square())
        tracefold.progress()
    result = solver.mean_square()
    if MPI.COMM_WORLD.rank == 0:
        print(f"after {steps} steps, the mean square is {result:.9f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
