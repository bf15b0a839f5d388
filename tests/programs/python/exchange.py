"""Objects and buffers around a ring, with no explicit MPI_Init or MPI_Finalize."""
import array

from mpi4py import MPI

world = MPI.COMM_WORLD
right, left = (world.rank + 1) % world.size, (world.rank - 1) % world.size


def objects(step):
    request = world.isend({"step": step, "from": world.rank}, right, tag=1)
    assert world.recv(source=left, tag=1) == {"step": step, "from": left}
    request.wait()


def buffers(step):
    received = array.array("d", [0] * 100)
    world.Sendrecv(array.array("d", [step] * 100), right, recvbuf=received, source=left)
    assert received[99] == step


def main():
    for step in range(20):
        objects(step)
        buffers(step)
    if world.rank == 0:
        print("done")


main()
