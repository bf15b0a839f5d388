/* Score-P's macros for C and C++, as Tracefold provides them. They are empty unless SCOREP_USER_ENABLE is
 * defined, which the wrapper's option --user does. Each brings its own semicolon. */
#ifndef SCOREP_USER_H
#define SCOREP_USER_H

#include <scorep/SCOREP_User_Functions.h>
#include <scorep/SCOREP_User_Variables.h>

/* The macros are written once, and this keeps or drops what they expand to. */
#ifdef SCOREP_USER_ENABLE
#define SCOREP_USER_IF_ENABLED_(code) code
#define SCOREP_RECORDING_IS_ON() SCOREP_User_RecordingEnabled()
#else
#define SCOREP_USER_IF_ENABLED_(code)
#define SCOREP_RECORDING_IS_ON() 0
#endif

/* clang-format off */

/* Regions */
#define SCOREP_USER_REGION_DEFINE(handle) \
  SCOREP_USER_IF_ENABLED_(static SCOREP_User_RegionHandle handle;)
#define SCOREP_USER_GLOBAL_REGION_DEFINE(handle) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_RegionHandle handle = SCOREP_USER_INVALID_REGION;)
#define SCOREP_USER_GLOBAL_REGION_EXTERNAL(handle) \
  SCOREP_USER_IF_ENABLED_(extern SCOREP_User_RegionHandle handle;)
#define SCOREP_USER_REGION_INIT(handle, name, type) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_RegionInit(&(handle), NULL, NULL, name, type, __FILE__, __LINE__);)
#define SCOREP_USER_REGION_BEGIN(handle, name, type) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_RegionBegin(&(handle), NULL, NULL, name, type, __FILE__, __LINE__);)
#define SCOREP_USER_REGION_ENTER(handle) SCOREP_USER_IF_ENABLED_(SCOREP_User_RegionEnter(handle);)
#define SCOREP_USER_REGION_END(handle) SCOREP_USER_IF_ENABLED_(SCOREP_User_RegionEnd(handle);)
#define SCOREP_USER_REGION_BY_NAME_BEGIN(name, type) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_RegionByNameBegin(name, type, __FILE__, __LINE__);)
#define SCOREP_USER_REGION_BY_NAME_END(name) SCOREP_USER_IF_ENABLED_(SCOREP_User_RegionByNameEnd(name);)
#define SCOREP_USER_OA_PHASE_BEGIN(handle, name, type) SCOREP_USER_REGION_BEGIN(handle, name, type)
#define SCOREP_USER_OA_PHASE_END(handle) SCOREP_USER_REGION_END(handle)

/* A region with the name of its function. Only Fortran needs the DEFINE. */
#define SCOREP_USER_FUNC_DEFINE()
#define SCOREP_USER_FUNC_BEGIN() \
  SCOREP_USER_REGION_DEFINE(scorep_user_func_handle) \
  SCOREP_USER_REGION_BEGIN(scorep_user_func_handle, __func__, SCOREP_USER_REGION_TYPE_FUNCTION)
#define SCOREP_USER_FUNC_END() SCOREP_USER_REGION_END(scorep_user_func_handle)

/* A region up to the end of the scope. */
#ifdef __cplusplus
#define SCOREP_USER_JOIN_(start, number) start##number
#define SCOREP_USER_SCOPE_(name, type, number) \
  SCOREP_USER_REGION_DEFINE(SCOREP_USER_JOIN_(scorep_user_handle_, number)) \
  SCOREP_USER_IF_ENABLED_(const SCOREP_User_RegionClass SCOREP_USER_JOIN_(scorep_user_scope_, number)( \
      &SCOREP_USER_JOIN_(scorep_user_handle_, number), name, type, NULL, NULL, __FILE__, __LINE__);)
#define SCOREP_USER_REGION(name, type) SCOREP_USER_SCOPE_(name, type, __COUNTER__)
#endif

/* Rewind regions are ordinary ones: nothing is discarded. */
#define SCOREP_USER_REWIND_DEFINE(handle) SCOREP_USER_REGION_DEFINE(handle)
#define SCOREP_USER_REWIND_POINT(handle, name) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_RewindRegionBegin( \
      &(handle), NULL, NULL, name, SCOREP_USER_REGION_TYPE_COMMON, __FILE__, __LINE__);)
#define SCOREP_USER_REWIND_CHECK(handle, value) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_RewindRegionEnd(handle, value);)

/* Parameters of the region that is open */
#define SCOREP_USER_PARAMETER_(function, name, value) \
  SCOREP_USER_IF_ENABLED_({ \
    static SCOREP_User_ParameterHandle scorep_user_parameter = SCOREP_USER_INVALID_PARAMETER; \
    function(&scorep_user_parameter, name, value); \
  })
#define SCOREP_USER_PARAMETER_INT64(name, value) SCOREP_USER_PARAMETER_(SCOREP_User_ParameterInt64, name, value)
#define SCOREP_USER_PARAMETER_UINT64(name, value) SCOREP_USER_PARAMETER_(SCOREP_User_ParameterUint64, name, value)
#define SCOREP_USER_PARAMETER_STRING(name, value) SCOREP_USER_PARAMETER_(SCOREP_User_ParameterString, name, value)

/* Metrics */
#define SCOREP_USER_METRIC_LOCAL(handle) SCOREP_USER_IF_ENABLED_(static SCOREP_SamplingSetHandle handle;)
#define SCOREP_USER_METRIC_GLOBAL(handle) \
  SCOREP_USER_IF_ENABLED_(SCOREP_SamplingSetHandle handle = SCOREP_INVALID_SAMPLING_SET;)
#define SCOREP_USER_METRIC_EXTERNAL(handle) SCOREP_USER_IF_ENABLED_(extern SCOREP_SamplingSetHandle handle;)
#define SCOREP_USER_METRIC_INIT(handle, name, unit, type, context) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_InitMetric(&(handle), name, unit, type, context);)
#define SCOREP_USER_METRIC_INT64(handle, value) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_TriggerMetricInt64(handle, value);)
#define SCOREP_USER_METRIC_UINT64(handle, value) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_TriggerMetricUint64(handle, value);)
#define SCOREP_USER_METRIC_DOUBLE(handle, value) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_TriggerMetricDouble(handle, value);)

/* Recording, for all threads of the process */
#define SCOREP_RECORDING_ON() SCOREP_USER_IF_ENABLED_(SCOREP_User_EnableRecording();)
#define SCOREP_RECORDING_OFF() SCOREP_USER_IF_ENABLED_(SCOREP_User_DisableRecording();)

/* Topologies are not recorded. CREATE declares the handle; only Fortran needs the DEFINE. */
#define SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(handle)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(handle, name, dimensions) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_CartesianTopologyHandle handle = SCOREP_USER_INVALID_CARTESIAN_TOPOLOGY; \
                          SCOREP_User_CartTopologyCreate(&(handle), name, dimensions);)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(handle, size, periodic, name) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_CartTopologyAddDim(handle, size, periodic, name);)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(handle) SCOREP_USER_IF_ENABLED_(SCOREP_User_CartTopologyInit(handle);)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(handle, ...) \
  SCOREP_USER_IF_ENABLED_(SCOREP_User_CartTopologySetCoords(handle, __VA_ARGS__);)

/* clang-format on */

#endif
