#include <mpi.h>

void first_half(void);
void second_half(void);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  first_half();
  second_half();
  return MPI_Finalize();
}
