/* The functions behind the macros of SCOREP_User.h. All names are copied. A handle keeps what its first call
 * gave it, and may be shared by threads. */
#ifndef SCOREP_USER_FUNCTIONS_H
#define SCOREP_USER_FUNCTIONS_H

#include <scorep/SCOREP_User_Types.h>

/* NOLINTBEGIN: the names are Score-P's, and the language is C. */
#ifdef __cplusplus
extern "C" {
#else
#include <stdbool.h>
#endif

/* `last_file_name` and `last_file` are not used, and may be null. */
void SCOREP_User_RegionInit(SCOREP_User_RegionHandle* handle, const char** last_file_name,
                            SCOREP_SourceFileHandle* last_file, const char* name, SCOREP_User_RegionType type,
                            const char* file, uint32_t line);
void SCOREP_User_RegionBegin(SCOREP_User_RegionHandle* handle, const char** last_file_name,
                             SCOREP_SourceFileHandle* last_file, const char* name,
                             SCOREP_User_RegionType type, const char* file, uint32_t line);
void SCOREP_User_RegionEnter(SCOREP_User_RegionHandle handle);
void SCOREP_User_RegionEnd(SCOREP_User_RegionHandle handle);
void SCOREP_User_RegionByNameBegin(const char* name, SCOREP_User_RegionType type, const char* file,
                                   uint32_t line);
void SCOREP_User_RegionByNameEnd(const char* name);
/* Has no effect. */
void SCOREP_User_RegionSetGroup(SCOREP_User_RegionHandle handle, const char* group);

/* An ordinary region, whose events are kept whatever `rewinds` says. */
void SCOREP_User_RewindRegionBegin(SCOREP_User_RegionHandle* handle, const char** last_file_name,
                                   SCOREP_SourceFileHandle* last_file, const char* name,
                                   SCOREP_User_RegionType type, const char* file, uint32_t line);
void SCOREP_User_RewindRegionEnd(SCOREP_User_RegionHandle handle, bool rewinds);

void SCOREP_User_ParameterInt64(SCOREP_User_ParameterHandle* handle, const char* name, int64_t value);
void SCOREP_User_ParameterUint64(SCOREP_User_ParameterHandle* handle, const char* name, uint64_t value);
void SCOREP_User_ParameterString(SCOREP_User_ParameterHandle* handle, const char* name, const char* value);

/* A value belongs to the call path that gave it, in either context. It is converted to `type`. */
void SCOREP_User_InitMetric(SCOREP_SamplingSetHandle* handle, const char* name, const char* unit,
                            SCOREP_User_MetricType type, int8_t context);
void SCOREP_User_TriggerMetricInt64(SCOREP_SamplingSetHandle handle, int64_t value);
void SCOREP_User_TriggerMetricUint64(SCOREP_SamplingSetHandle handle, uint64_t value);
void SCOREP_User_TriggerMetricDouble(SCOREP_SamplingSetHandle handle, double value);

void SCOREP_User_EnableRecording(void);
void SCOREP_User_DisableRecording(void);
bool SCOREP_User_RecordingEnabled(void);

/* These have no effect. */
void SCOREP_User_CartTopologyCreate(SCOREP_User_CartesianTopologyHandle* handle, const char* name,
                                    uint32_t dimensions);
void SCOREP_User_CartTopologyAddDim(SCOREP_User_CartesianTopologyHandle handle, uint32_t size, bool periodic,
                                    const char* name);
void SCOREP_User_CartTopologyInit(SCOREP_User_CartesianTopologyHandle handle);
void SCOREP_User_CartTopologySetCoords(SCOREP_User_CartesianTopologyHandle handle, uint32_t dimensions, ...);

#ifdef __cplusplus
}

/* A region that lasts as long as this object. */
class SCOREP_User_RegionClass {
 public:
  __attribute__((always_inline, no_instrument_function))
  SCOREP_User_RegionClass(SCOREP_User_RegionHandle* handle, const char* name, SCOREP_User_RegionType type,
                          const char** last_file_name, SCOREP_SourceFileHandle* last_file, const char* file,
                          uint32_t line)
      : handle_(handle) {
    SCOREP_User_RegionBegin(handle, last_file_name, last_file, name, type, file, line);
  }
  __attribute__((always_inline, no_instrument_function)) ~SCOREP_User_RegionClass() {
    SCOREP_User_RegionEnd(*handle_);
  }

 private:
  SCOREP_User_RegionClass(const SCOREP_User_RegionClass&);
  SCOREP_User_RegionClass& operator=(const SCOREP_User_RegionClass&);

  SCOREP_User_RegionHandle* handle_;
};
#endif
/* NOLINTEND */

#endif
