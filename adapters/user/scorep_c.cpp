// The C functions of Score-P's user interface.
#include <atomic>
#include <bit>

#include "adapters/user/scorep_handles.hpp"
#include "runtime/hooks/recording_switch.hpp"

#pragma GCC visibility push(default)
#include "scorep/SCOREP_User_Functions.h"
#pragma GCC visibility pop

using namespace tracefold::user;
using tracefold::DescribedRegion;
using tracefold::op::ValueType;

namespace {

const DescribedRegion* region_in(SCOREP_User_RegionHandle handle) {
  return reinterpret_cast<const DescribedRegion*>(handle);
}

const DescribedRegion* initialized(SCOREP_User_RegionHandle* handle, const char* name, uint32_t type,
                                   const char* file, uint32_t line) {
  const std::atomic_ref shared{*handle};
  if (SCOREP_User_RegionHandle known = shared.load(std::memory_order_acquire)) return region_in(known);
  const DescribedRegion* const region =
      &describe_scorep_region({c_text(name), type, file == nullptr ? "" : c_text(file), line});
  shared.store(reinterpret_cast<SCOREP_User_RegionHandle>(const_cast<DescribedRegion*>(region)),
               std::memory_order_release);
  return region;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter, readability-non-const-parameter)
void SCOREP_User_RegionInit(SCOREP_User_RegionHandle* handle, const char**, SCOREP_SourceFileHandle*,
                            const char* name, SCOREP_User_RegionType type, const char* file, uint32_t line) {
  initialized(handle, name, type, file, line);
}

void SCOREP_User_RegionBegin(SCOREP_User_RegionHandle* handle, const char**, SCOREP_SourceFileHandle*,
                             const char* name, SCOREP_User_RegionType type, const char* file, uint32_t line) {
  enter_handle(initialized(handle, name, type, file, line), TRACEFOLD_CALLER);
}

void SCOREP_User_RegionEnter(SCOREP_User_RegionHandle handle) {
  enter_handle(region_in(handle), TRACEFOLD_CALLER);
}

void SCOREP_User_RegionEnd(SCOREP_User_RegionHandle handle) { leave_handle(region_in(handle)); }

void SCOREP_User_RegionByNameBegin(const char* name, SCOREP_User_RegionType type, const char* file,
                                   uint32_t line) {
  begin_by_name({c_text(name), type, file == nullptr ? "" : c_text(file), line}, TRACEFOLD_CALLER);
}

void SCOREP_User_RegionByNameEnd(const char* name) { end_by_name(c_text(name), TRACEFOLD_CALLER); }

void SCOREP_User_RegionSetGroup(SCOREP_User_RegionHandle, const char*) {}

void SCOREP_User_RewindRegionBegin(SCOREP_User_RegionHandle* handle, const char**, SCOREP_SourceFileHandle*,
                                   const char* name, SCOREP_User_RegionType type, const char* file,
                                   uint32_t line) {
  enter_handle(initialized(handle, name, type, file, line), TRACEFOLD_CALLER);
}

void SCOREP_User_RewindRegionEnd(SCOREP_User_RegionHandle handle, bool) { leave_handle(region_in(handle)); }

// A parameter's name is quick to look up, so its handle is not needed.
void SCOREP_User_ParameterInt64(SCOREP_User_ParameterHandle*, const char* name, int64_t value) {
  set_parameter(c_text(name), ValueType::Signed, value);
}

void SCOREP_User_ParameterUint64(SCOREP_User_ParameterHandle*, const char* name, uint64_t value) {
  set_parameter(c_text(name), ValueType::Unsigned, static_cast<std::int64_t>(value));
}

void SCOREP_User_ParameterString(SCOREP_User_ParameterHandle*, const char* name, const char* value) {
  set_text_parameter(c_text(name), c_text(value));
}

void SCOREP_User_InitMetric(SCOREP_SamplingSetHandle* handle, const char* name, const char* unit,
                            SCOREP_User_MetricType type, int8_t) {
  const std::atomic_ref shared{*handle};
  if (shared == SCOREP_INVALID_SAMPLING_SET)
    shared = metric_handle(c_text(name), unit == nullptr ? "" : c_text(unit), type);
}

void SCOREP_User_TriggerMetricInt64(SCOREP_SamplingSetHandle handle, int64_t value) {
  trigger_metric(handle, ValueType::Signed, value);
}

void SCOREP_User_TriggerMetricUint64(SCOREP_SamplingSetHandle handle, uint64_t value) {
  trigger_metric(handle, ValueType::Unsigned, static_cast<std::int64_t>(value));
}

void SCOREP_User_TriggerMetricDouble(SCOREP_SamplingSetHandle handle, double value) {
  trigger_metric(handle, ValueType::Real, std::bit_cast<std::int64_t>(value));
}

void SCOREP_User_EnableRecording(void) { tracefold::switch_recording(true); }

void SCOREP_User_DisableRecording(void) { tracefold::switch_recording(false); }

bool SCOREP_User_RecordingEnabled(void) { return !tracefold::is_switched_off(); }

void SCOREP_User_CartTopologyCreate(SCOREP_User_CartesianTopologyHandle*, const char*, uint32_t) {}

void SCOREP_User_CartTopologyAddDim(SCOREP_User_CartesianTopologyHandle, uint32_t, bool, const char*) {}

void SCOREP_User_CartTopologyInit(SCOREP_User_CartesianTopologyHandle) {}

void SCOREP_User_CartTopologySetCoords(SCOREP_User_CartesianTopologyHandle, uint32_t, ...) {}
// NOLINTEND(readability-identifier-naming, readability-named-parameter, readability-non-const-parameter)
