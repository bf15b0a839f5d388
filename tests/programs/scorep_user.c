/* Uses every macro of Score-P's user interface, as C or C++, some with a semicolon and some without. */
#include <mpi.h>
#include <scorep/SCOREP_User.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

SCOREP_USER_GLOBAL_REGION_EXTERNAL(whole)
SCOREP_USER_GLOBAL_REGION_DEFINE(whole)
SCOREP_USER_METRIC_EXTERNAL(residual)
SCOREP_USER_METRIC_GLOBAL(residual)

static void solve(int step) {
  SCOREP_USER_FUNC_DEFINE()
  SCOREP_USER_FUNC_BEGIN()
  SCOREP_USER_PARAMETER_INT64("size", step % 2 == 0 ? -10 : 20)
  SCOREP_USER_PARAMETER_UINT64("mask", UINT64_MAX);
  SCOREP_USER_PARAMETER_STRING("method", step % 4 == 0 ? "<jacobi>" : "cg")
  SCOREP_USER_METRIC_DOUBLE(residual, 0.5 * (step % 4))
  if (step == 1) usleep(20000);
  MPI_Barrier(MPI_COMM_WORLD);
  SCOREP_USER_FUNC_END()
}

static void describe_grid(void) {
  SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(grid, "grid", 2)
  SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 2, 1, "x")
  SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 1, 0, "y")
  SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(grid)
  SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(grid, 2, 0, 0)
#ifdef __cplusplus
  SCOREP_USER_REGION("scope", SCOREP_USER_REGION_TYPE_COMMON)
  SCOREP_USER_REGION("inner scope", SCOREP_USER_REGION_TYPE_COMMON);
#endif
}

int main(int argc, char** argv) {
  SCOREP_USER_REGION_DEFINE(loop)
  SCOREP_USER_REWIND_DEFINE(attempt)
  SCOREP_USER_METRIC_LOCAL(cells)
  SCOREP_USER_METRIC_LOCAL(time)
  const int steps = atoi(argv[1]);
  int step, was_on;
  MPI_Init(&argc, &argv);
  describe_grid();
  SCOREP_USER_METRIC_INIT(residual, "residual", "m/s<2>", SCOREP_USER_METRIC_TYPE_DOUBLE,
                          SCOREP_USER_METRIC_CONTEXT_CALLPATH)
  SCOREP_USER_METRIC_INIT(cells, "cells", "#", SCOREP_USER_METRIC_TYPE_UINT64,
                          SCOREP_USER_METRIC_CONTEXT_GLOBAL)
  SCOREP_USER_METRIC_INIT(time, "time", "s", SCOREP_USER_METRIC_TYPE_INT64, SCOREP_USER_METRIC_CONTEXT_GLOBAL)
  SCOREP_USER_REGION_INIT(whole, "whole", SCOREP_USER_REGION_TYPE_PHASE)
  SCOREP_USER_REGION_ENTER(whole)
  for (step = 0; step < steps; ++step) {
    SCOREP_USER_REGION_BEGIN(loop, "step", SCOREP_USER_REGION_TYPE_LOOP | SCOREP_USER_REGION_TYPE_DYNAMIC);
    solve(step);
    SCOREP_USER_METRIC_UINT64(cells, 100)
    SCOREP_USER_REGION_END(loop);
  }
  SCOREP_USER_METRIC_INT64(time, -3)
  SCOREP_USER_REGION_END(whole)

  SCOREP_RECORDING_OFF()
  was_on = SCOREP_RECORDING_IS_ON();
  SCOREP_USER_REGION_BY_NAME_BEGIN("unseen", SCOREP_USER_REGION_TYPE_COMMON)
  SCOREP_USER_METRIC_INT64(time, 1000)
  SCOREP_USER_REGION_BY_NAME_END("unseen")
  SCOREP_RECORDING_ON()

  SCOREP_USER_REWIND_POINT(attempt, "attempt")
  SCOREP_USER_REGION_BY_NAME_BEGIN("by name", SCOREP_USER_REGION_TYPE_COMMON)
  SCOREP_USER_REGION_BY_NAME_END("by name")
  SCOREP_USER_REWIND_CHECK(attempt, 1)
  printf("%d %d\n", was_on, SCOREP_RECORDING_IS_ON());
  MPI_Finalize();
  return 0;
}
