! Uses every macro of Score-P's user interface for Fortran.
#include "scorep/SCOREP_User.inc"
subroutine solve(step)
  implicit none
  integer, intent(in) :: step
  character(len=12) :: method = "cg"
  SCOREP_USER_FUNC_DEFINE()
  SCOREP_USER_PARAMETER_DEFINE(size_handle)
  SCOREP_USER_PARAMETER_DEFINE(mask_handle)
  SCOREP_USER_PARAMETER_DEFINE(method_handle)
  SCOREP_USER_FUNC_BEGIN("solver")
  SCOREP_USER_PARAMETER_INT64(size_handle, "size", -mod(step, 2))
  SCOREP_USER_PARAMETER_UINT64(mask_handle, "mask", 7)
  SCOREP_USER_PARAMETER_STRING(method_handle, "method", method)
  SCOREP_USER_FUNC_END()
end subroutine

program annotated
  implicit none
  integer :: step, was_on = 5, is_on = 5
  SCOREP_USER_REGION_DEFINE(whole)
  SCOREP_USER_REGION_DEFINE(loop)
  SCOREP_USER_REWIND_DEFINE(attempt)
  SCOREP_USER_METRIC_LOCAL(residual)
  SCOREP_USER_METRIC_LOCAL(cells)
  SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(grid)
  SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(grid, "grid", 1)
  SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(grid, 1, 0, "x")
  SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(grid)
  SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(grid, 1, [0])
  SCOREP_USER_METRIC_INIT(residual, "residual", "m", SCOREP_USER_METRIC_TYPE_DOUBLE, SCOREP_USER_METRIC_CONTEXT_GLOBAL)
  SCOREP_USER_METRIC_INIT(cells, "cells", "#", SCOREP_USER_METRIC_TYPE_INT64, SCOREP_USER_METRIC_CONTEXT_GLOBAL)
  SCOREP_USER_REGION_INIT(whole, "whole", SCOREP_USER_REGION_TYPE_COMMON)
  SCOREP_USER_REGION_ENTER(whole)
  do step = 1, 4
    SCOREP_USER_REGION_BEGIN(loop, "a step whose name is so long that the line would not fit once the path is in it too", 2)
    call solve(step)
    SCOREP_USER_METRIC_DOUBLE(residual, 0.25)
    SCOREP_USER_METRIC_INT64(cells, step)
    SCOREP_USER_METRIC_UINT64(cells, 10)
    SCOREP_USER_REGION_END(loop)
  end do
  SCOREP_USER_REGION_END(whole)
  SCOREP_RECORDING_OFF()
  SCOREP_RECORDING_IS_ON(was_on)
  call solve(0)
  SCOREP_RECORDING_ON()
  SCOREP_RECORDING_IS_ON(is_on)
  SCOREP_USER_REWIND_POINT(attempt, "attempt")
  SCOREP_USER_REGION_BY_NAME_BEGIN("by name  ", SCOREP_USER_REGION_TYPE_COMMON)
  SCOREP_USER_REGION_BY_NAME_END("by name")
  SCOREP_USER_REWIND_CHECK(attempt, .true.)
  print "(i0, 1x, i0)", was_on, is_on
end program
