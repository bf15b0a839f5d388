/* Ranks that are slow in a chosen pattern, and meet in a chosen way. A step takes MICROSECONDS of spinning on
 * a clock, so that its length does not depend on the machine's speed, and every run has the same steps.
 *   imbalance PATTERN SYNC STEPS MICROSECONDS */
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "mpi_cases.h"

/* No instrumentation sees these: the time between two MPI calls stays one delta. */
#define UNSEEN static inline __attribute__((always_inline, no_instrument_function))

enum { kSlow = 3, kOutlierEvery = 10000, kStreakSteps = 100, kReduceEvery = 50, kHaloValues = 16 };

enum Pattern {
  kEven,
  kTogether,
  kOpposite,
  kAlternating,
  kIndependent,
  kOneSlower,
  kDrift,
  kOutlier,
  kSharedOutlier,
  kStreaks
};
static const char* const patterns[] = {"even",           "together",   "opposite", "alternating",
                                       "independent",    "one_slower", "drift",    "outlier",
                                       "shared_outlier", "streaks",    NULL};

enum Sync { kAllreduce, kHalo, kPipeline, kPolling };
static const char* const syncs[] = {"allreduce", "halo", "pipeline", "polling", NULL};

static enum Pattern pattern;
static long steps;
static double step_nanoseconds;

/* A number below `limit` that depends only on the arguments, so ranks agree on it without a message. */
UNSEEN long drawn(long step, int stream, long limit) {
  uint64_t state = (uint64_t)step << 20 ^ (uint64_t)stream;
  for (int round = 0; round < 3; ++round) {
    state = (state + 1) * UINT64_C(0xa3c59ac2f0e1b74d);
    state ^= state >> 29;
  }
  return (long)(state % (uint64_t)limit);
}

UNSEEN bool is_slow(long step) {
  switch (pattern) {
    case kTogether: return drawn(step, 0, 2) == 0;
    case kOpposite: return drawn(step, 0, ranks) == rank;
    case kAlternating: return (step + rank) % 2 == 0;
    case kIndependent: return drawn(step, rank, 2) == 0;
    case kOneSlower: return rank == ranks - 1;
    /* Each rank's stretches start at other steps, and slow ones that follow each other join. */
    case kStreaks: return drawn((step + 37L * rank) / kStreakSteps, rank, 2) == 0;
    default: return false;
  }
}

UNSEEN bool is_outlier(long step) {
  const long block = step / kOutlierEvery;
  if (step % kOutlierEvery != drawn(block, 0, kOutlierEvery)) return false;
  return pattern == kSharedOutlier || drawn(block, 1, ranks) == rank;
}

/* In plain steps. */
UNSEEN double load(long step) {
  /* A third of all the steps between two outliers is a quarter of the run. */
  if (pattern == kOutlier || pattern == kSharedOutlier) return is_outlier(step) ? kOutlierEvery / 3.0 : 1;
  if (pattern == kDrift) {
    const double rise = (kSlow - 1.0) * step / steps;
    return rank == 0 ? 1 + rise : (rank == ranks - 1 ? kSlow - rise : 1);
  }
  return is_slow(step) ? kSlow : 1;
}

UNSEEN int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

UNSEEN void compute(long step, double share) {
  const int64_t end = now() + (int64_t)(share * load(step) * step_nanoseconds);
  while (now() < end) continue;
}

UNSEEN void reduce(void) {
  const int one = 1;
  int sum = 0;
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
  CHECK(sum == ranks);
}

static void run_allreduce(void) {
  for (long step = 0; step < steps; ++step) {
    compute(step, 1);
    reduce();
  }
}

static void run_halo(bool polls) {
  const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
  long edge[kHaloValues] = {0}, from_left[kHaloValues], from_right[kHaloValues];
  MPI_Request requests[4];
  MPI_Status statuses[4];
  for (long step = 0; step < steps; ++step) {
    edge[0] = step;
    MPI_Irecv(from_left, kHaloValues, MPI_LONG, left, 0, WORLD, &requests[0]);
    MPI_Irecv(from_right, kHaloValues, MPI_LONG, right, 1, WORLD, &requests[1]);
    MPI_Isend(edge, kHaloValues, MPI_LONG, right, 0, WORLD, &requests[2]);
    MPI_Isend(edge, kHaloValues, MPI_LONG, left, 1, WORLD, &requests[3]);
    compute(step, 0.5);
    if (polls) {
      for (int done = 0; !done;) MPI_Testall(4, requests, &done, statuses);
    } else {
      MPI_Waitall(4, requests, statuses);
    }
    CHECK(from_left[0] == step && from_right[0] == step);
    compute(step, 0.5);
  }
}

static void run_pipeline(void) {
  for (long step = 0; step < steps; ++step) {
    long token = step;
    if (rank > 0) MPI_Recv(&token, 1, MPI_LONG, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(token == step);
    compute(step, 1);
    if (rank < ranks - 1) MPI_Send(&token, 1, MPI_LONG, rank + 1, 0, WORLD);
    if ((step + 1) % kReduceEvery == 0) reduce();
  }
}

static int usage(void) {
  fputs("usage: imbalance PATTERN SYNC STEPS MICROSECONDS\nPATTERN:", stderr);
  for (const char* const* name = patterns; *name != NULL; ++name) fprintf(stderr, " %s", *name);
  fputs("\nSYNC:", stderr);
  for (const char* const* name = syncs; *name != NULL; ++name) fprintf(stderr, " %s", *name);
  fputs("\n", stderr);
  return 2;
}

static int index_of(const char* name, const char* const* names) {
  for (int index = 0; names[index] != NULL; ++index) {
    if (strcmp(name, names[index]) == 0) return index;
  }
  exit(usage());
}

int main(int argc, char** argv) {
  if (argc != 5) return usage();
  pattern = index_of(argv[1], patterns);
  const enum Sync sync = index_of(argv[2], syncs);
  steps = atol(argv[3]);
  step_nanoseconds = 1000 * atof(argv[4]);
  if (steps < 1 || step_nanoseconds < 0) return usage();
  MPI_Init(&argc, &argv);
  find_place();
  switch (sync) {
    case kAllreduce: run_allreduce(); break;
    case kHalo: run_halo(false); break;
    case kPolling: run_halo(true); break;
    case kPipeline: run_pipeline(); break;
  }
  return finish();
}
