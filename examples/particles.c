/* A cloud of particles that blows through a row of ranks, so that the load moves from one to the next.
 * It marks its steps and phases, which `tracefold analyze` shows.
 *
 * Usage: particles [STEPS [PARTICLES]] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef TRACEFOLD
#include <tracefold/tracefold.h>
#else
#define tracefold_progress() ((void)0)
#define tracefold_phase(name) ((void)0)
#endif

enum { SUBSTEPS = 16 };

/* Rank r of n has the places from r / n up to (r + 1) / n. The ends of the row are joined. */
struct cloud {
  int rank, ranks;
  int count, capacity;
  double *places, *leaving;
};

static int owner_of(const struct cloud* cloud, double place) { return (int)(place * cloud->ranks); }

/* Half of the particles are everywhere, and half in the first quarter. */
static void set_up(struct cloud* cloud, int particles) {
  MPI_Comm_rank(MPI_COMM_WORLD, &cloud->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &cloud->ranks);
  cloud->count = 0;
  cloud->capacity = particles;
  cloud->places = calloc((size_t)particles, sizeof(double));
  cloud->leaving = calloc((size_t)particles, sizeof(double));
  if (cloud->places == NULL || cloud->leaving == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int i = 0; i < particles; ++i) {
    const double place = (double)i / particles / (i % 2 == 0 ? 1 : 4);
    if (owner_of(cloud, place) == cloud->rank) cloud->places[cloud->count++] = place;
  }
}

static void push(struct cloud* cloud, double wind) {
  for (int i = 0; i < cloud->count; ++i) {
    double place = cloud->places[i];
    for (int substep = 0; substep < SUBSTEPS; ++substep)
      place += wind / SUBSTEPS / (1 + place * (1 - place) / 2);
    cloud->places[i] = place < 1 ? place : place - 1;
  }
}

/* One that has flown past a rank is handed on in the next step. */
static void migrate(struct cloud* cloud) {
  int staying = 0;
  int leaving = 0;
  for (int i = 0; i < cloud->count; ++i) {
    if (owner_of(cloud, cloud->places[i]) == cloud->rank) {
      cloud->places[staying++] = cloud->places[i];
    } else {
      cloud->leaving[leaving++] = cloud->places[i];
    }
  }
  MPI_Status status;
  MPI_Sendrecv(cloud->leaving, leaving, MPI_DOUBLE, (cloud->rank + 1) % cloud->ranks, 0,
               cloud->places + staying, cloud->capacity - staying, MPI_DOUBLE,
               (cloud->rank + cloud->ranks - 1) % cloud->ranks, 0, MPI_COMM_WORLD, &status);
  MPI_Get_count(&status, MPI_DOUBLE, &cloud->count);
  cloud->count += staying;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int steps = argc > 1 ? atoi(argv[1]) : 400;
  struct cloud cloud;
  set_up(&cloud, argc > 2 ? atoi(argv[2]) : 20000);

  int most = 0;
  for (int step = 1; step <= steps; ++step) {
    tracefold_phase("push");
    push(&cloud, 0.8 / steps);
    tracefold_phase("migrate");
    migrate(&cloud);
    MPI_Allreduce(&cloud.count, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    tracefold_progress();
  }

  if (cloud.rank == 0) printf("after %d steps, the fullest rank has %d particles\n", steps, most);
  free(cloud.places);
  free(cloud.leaving);
  MPI_Finalize();
  return 0;
}
