"""Programs that a test writes out and compiles itself."""
PYTHON = "/usr/bin/python3"
RING = """#include <mpi.h>
    #include <stdio.h>
    int main(void) {
      int rank, size;
      MPI_Init(0, 0);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      MPI_Comm_size(MPI_COMM_WORLD, &size);
      MPI_Sendrecv_replace(&size, 1, MPI_INT, (rank + 1) % size, 1, MPI_ANY_SOURCE, 1,
                           MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Finalize();
      if (rank == 0) fputs("ok\\n", stdout);  /* In one write: MPICH turns buffering off. */
      return 0;
    }"""
RING_MESSAGES = {(0, 1, 1): [4], (1, 0, 1): [4]}


def compile_text(shop, text, name, compiler, *options):
    (shop / f"{name}.c").write_text(text)
    shop.run(compiler, f"{name}.c", "-o", name, *options)
    return shop / name


def ring_library(shop, mpi, name="ring.so"):
    return compile_text(shop, RING, name, f"mpicc.{mpi}", "-shared", "-fPIC")
