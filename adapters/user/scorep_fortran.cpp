// The Fortran routines of Score-P's user interface. A handle is an integer of 8 bytes that starts as -1.
#include <atomic>
#include <bit>

#include "adapters/user/scorep_handles.hpp"
#include "runtime/hooks/recording_switch.hpp"

using namespace tracefold::user;
using tracefold::DescribedRegion;
using tracefold::op::ValueType;

namespace {

using Handle = std::int64_t;
using Length = std::size_t;

/// A handle that the program declared itself may start as 0.
Handle content_of(Handle* handle) {
  const Handle content = std::atomic_ref{*handle}.load(std::memory_order_acquire);
  return content == -1 ? 0 : content;
}

const DescribedRegion* fortran_region_in(Handle* handle) {
  return std::bit_cast<const DescribedRegion*>(content_of(handle));
}

ScorepRegion fortran_region(const char* name, const std::uint32_t* type, const char* file,
                            const std::uint32_t* line, Length name_length, Length file_length) {
  return {fortran_text(name, name_length), *type, fortran_text(file, file_length), *line};
}

const DescribedRegion* initialized_for_fortran(Handle* handle, auto... arguments) {
  if (content_of(handle) == 0) {
    std::atomic_ref{*handle}.store(
        std::bit_cast<Handle>(&describe_scorep_region(fortran_region(arguments...))),
        std::memory_order_release);
  }
  return fortran_region_in(handle);
}

void trigger_from_fortran(Handle* handle, ValueType type, std::int64_t bits) {
  trigger_metric(static_cast<std::uint32_t>(content_of(handle)), type, bits);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter, readability-non-const-parameter)
#pragma GCC visibility push(default)
extern "C" {

void scorep_f_init_(Handle* handle, const char* name, const std::uint32_t* type, const char* file,
                    const std::uint32_t* line, Length name_length, Length file_length) {
  initialized_for_fortran(handle, name, type, file, line, name_length, file_length);
}

void scorep_f_begin_(Handle* handle, const char* name, const std::uint32_t* type, const char* file,
                     const std::uint32_t* line, Length name_length, Length file_length) {
  enter_handle(initialized_for_fortran(handle, name, type, file, line, name_length, file_length),
               TRACEFOLD_CALLER);
}

void scorep_f_regionenter_(Handle* handle) { enter_handle(fortran_region_in(handle), TRACEFOLD_CALLER); }

void scorep_f_regionend_(Handle* handle) { leave_handle(fortran_region_in(handle)); }

void scorep_f_regionbynamebegin_(const char* name, const std::uint32_t* type, const char* file,
                                 const std::uint32_t* line, Length name_length, Length file_length) {
  begin_by_name(fortran_region(name, type, file, line, name_length, file_length), TRACEFOLD_CALLER);
}

void scorep_f_regionbynameend_(const char* name, Length length) {
  end_by_name(fortran_text(name, length), TRACEFOLD_CALLER);
}

void scorep_f_rewindbegin_(Handle* handle, const char* name, const std::uint32_t* type, const char* file,
                           const std::uint32_t* line, Length name_length, Length file_length) {
  enter_handle(initialized_for_fortran(handle, name, type, file, line, name_length, file_length),
               TRACEFOLD_CALLER);
}

void scorep_f_rewindregionend_(Handle* handle, const void*) { leave_handle(fortran_region_in(handle)); }

void scorep_f_parameterint64_(Handle*, const char* name, const std::int64_t* value, Length length) {
  set_parameter(fortran_text(name, length), ValueType::Signed, *value);
}

void scorep_f_parameteruint64_(Handle*, const char* name, const std::int64_t* value, Length length) {
  set_parameter(fortran_text(name, length), ValueType::Unsigned, *value);
}

void scorep_f_parameterstring_(Handle*, const char* name, const char* value, Length name_length,
                               Length value_length) {
  set_text_parameter(fortran_text(name, name_length), fortran_text(value, value_length));
}

void scorep_f_initmetric_(Handle* handle, const char* name, const char* unit, const std::uint32_t* type,
                          const void*, Length name_length, Length unit_length) {
  if (content_of(handle) == 0)
    std::atomic_ref{* handle} =
        metric_handle(fortran_text(name, name_length), fortran_text(unit, unit_length), *type);
}

void scorep_f_metricint64_(Handle* handle, const std::int64_t* value) {
  trigger_from_fortran(handle, ValueType::Signed, *value);
}

void scorep_f_metricuint64_(Handle* handle, const std::int64_t* value) {
  trigger_from_fortran(handle, ValueType::Unsigned, *value);
}

void scorep_f_metricdouble_(Handle* handle, const double* value) {
  trigger_from_fortran(handle, ValueType::Real, std::bit_cast<std::int64_t>(*value));
}

void scorep_f_enablerecording_() { tracefold::switch_recording(true); }

void scorep_f_disablerecording_() { tracefold::switch_recording(false); }

void scorep_f_recordingenabled_(std::int32_t* is_on) { *is_on = tracefold::is_switched_off() ? 0 : 1; }

// Topologies are not recorded, so these need none of their arguments.
void scorep_f_carttopologycreate_() {}
void scorep_f_carttopologyadddim_() {}
void scorep_f_carttopologyinit_() {}
void scorep_f_carttopologysetcoords_() {}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-named-parameter, readability-non-const-parameter)
