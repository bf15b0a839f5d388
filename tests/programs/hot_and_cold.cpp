// Functions of every kind that a filter tells apart. Rank 1 calls the hot ones three times as often.
#include <mpi.h>
#include <tracefold/tracefold.h>
#include <unistd.h>

#include <cstdlib>

#define VISIBLE __attribute__((noinline))

static volatile long sink;

struct Grid {
  VISIBLE long operator[](int index) const { return sink + index; }
  VISIBLE long operator*(const Grid* other) const { return sink + (other == this); }
};

VISIBLE void scale(int factor, const char* unit) { sink = sink * factor + unit[0]; }
VISIBLE void scale(int factor, const char** units) { sink = sink * factor + units[0][0]; }

VISIBLE int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

VISIBLE void nap() { usleep(6); }

VISIBLE void step(int repeats) {
  const Grid grid;
  for (int index = 0; index < repeats; ++index) {
    sink = grid[index] + grid * &grid;
    scale(index, "m");
  }
  nap();
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 1200;
  const char* unit = "s";
  scale(2, &unit);
  for (int index = 0; index < steps; ++index) {
    tracefold_region_begin("one step");
    step(own_rank() == 1 ? 6 : 2);
    tracefold_region_end("one step");
  }
  MPI_Finalize();
}
