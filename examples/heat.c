/* Heat spreading over a square plate: Jacobi steps on a grid of ranks, with halo exchange.
 *
 * Usage: heat [STEPS [CELLS]], where each rank has CELLS x CELLS cells. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef TRACEFOLD
#include <tracefold/tracefold.h>
#else
#define tracefold_region_begin(name) ((void)0)
#define tracefold_region_end(name) ((void)0)
#endif

enum { STEPS_BETWEEN_CHECKS = 20 };

struct plate {
  MPI_Comm grid;
  MPI_Datatype column;
  int north, south, west, east;
  int cells;
  int width; /* cells, and a halo on each side */
  double *now, *next;
};

static void set_up(struct plate* plate, int cells) {
  int ranks = 0;
  int sizes[2] = {0, 0};
  const int periodic[2] = {0, 0};
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, sizes);
  MPI_Cart_create(MPI_COMM_WORLD, 2, sizes, periodic, 0, &plate->grid);
  MPI_Cart_shift(plate->grid, 0, 1, &plate->north, &plate->south);
  MPI_Cart_shift(plate->grid, 1, 1, &plate->west, &plate->east);
  plate->cells = cells;
  plate->width = cells + 2;
  MPI_Type_vector(cells, 1, plate->width, MPI_DOUBLE, &plate->column);
  MPI_Type_commit(&plate->column);

  plate->now = calloc((size_t)plate->width * plate->width, sizeof(double));
  plate->next = calloc((size_t)plate->width * plate->width, sizeof(double));
  if (plate->now == NULL || plate->next == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int i = 0; i < plate->width * plate->width; ++i) {
    const int on_hot_edge = plate->north == MPI_PROC_NULL && i < plate->width;
    plate->now[i] = plate->next[i] = on_hot_edge ? 100 : 20;
  }
}

static void exchange_halos(struct plate* plate) {
  const int n = plate->cells;
  const int width = plate->width;
  double* first = plate->now + width + 1;
  MPI_Request requests[8];
  MPI_Status statuses[8];
  MPI_Irecv(first - width, n, MPI_DOUBLE, plate->north, 0, plate->grid, &requests[0]);
  MPI_Irecv(first + n * width, n, MPI_DOUBLE, plate->south, 1, plate->grid, &requests[1]);
  MPI_Irecv(first - 1, 1, plate->column, plate->west, 2, plate->grid, &requests[2]);
  MPI_Irecv(first + n, 1, plate->column, plate->east, 3, plate->grid, &requests[3]);
  MPI_Isend(first + (n - 1) * width, n, MPI_DOUBLE, plate->south, 0, plate->grid, &requests[4]);
  MPI_Isend(first, n, MPI_DOUBLE, plate->north, 1, plate->grid, &requests[5]);
  MPI_Isend(first + n - 1, 1, plate->column, plate->east, 2, plate->grid, &requests[6]);
  MPI_Isend(first, 1, plate->column, plate->west, 3, plate->grid, &requests[7]);
  MPI_Waitall(8, requests, statuses);
}

static void relax(struct plate* plate) {
  const int width = plate->width;
  double* now = plate->now;
  for (int row = 1; row <= plate->cells; ++row) {
    for (int at = row * width + 1; at <= row * width + plate->cells; ++at) {
      plate->next[at] = (now[at - width] + now[at + width] + now[at - 1] + now[at + 1]) / 4;
    }
  }
  plate->now = plate->next;
  plate->next = now;
}

static double largest_change(const struct plate* plate) {
  double largest = 0;
  for (int row = 1; row <= plate->cells; ++row) {
    for (int at = row * plate->width + 1; at <= row * plate->width + plate->cells; ++at) {
      const double change = plate->now[at] - plate->next[at];
      if (change > largest) largest = change;
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, plate->grid);
  return largest;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = argc > 1 ? atoi(argv[1]) : 10000;
  struct plate plate;
  set_up(&plate, argc > 2 ? atoi(argv[2]) : 400);

  double change = 0;
  tracefold_region_begin("solve");
  for (int step = 1; step <= steps; ++step) {
    exchange_halos(&plate);
    relax(&plate);
    if (step % STEPS_BETWEEN_CHECKS == 0) change = largest_change(&plate);
  }
  tracefold_region_end("solve");

  int rank = 0;
  MPI_Comm_rank(plate.grid, &rank);
  if (rank == 0) printf("after %d steps, the largest change is %.6f\n", steps, change);
  free(plate.now);
  free(plate.next);
  MPI_Type_free(&plate.column);
  MPI_Comm_free(&plate.grid);
  MPI_Finalize();
  return 0;
}
