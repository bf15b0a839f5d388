// The annotation API as external procedures, which any Fortran compiler can call, with or without an
// interface.
#include "adapters/user/annotating.hpp"
#include "runtime/hooks/recording_switch.hpp"

using namespace tracefold::user;
using tracefold::op::ValueType;

// NOLINTBEGIN(readability-identifier-naming): Fortran appends the underscore.
#pragma GCC visibility push(default)
extern "C" {

void tracefold_region_begin_(const char* name, std::size_t length) {
  begin_named(fortran_text(name, length), TRACEFOLD_CALLER);
}

void tracefold_region_end_(const char* name, std::size_t length) {
  end_named(fortran_text(name, length), TRACEFOLD_CALLER);
}

void tracefold_progress_() { mark_progress(TRACEFOLD_CALLER); }

void tracefold_phase_(const char* name, std::size_t length) {
  mark_phase(fortran_text(name, length), TRACEFOLD_CALLER);
}

void tracefold_counter_(const char* name, const double* value, std::size_t length) {
  count(fortran_text(name, length), *value);
}

void tracefold_counter_real4_(const char* name, const float* value, std::size_t length) {
  count(fortran_text(name, length), *value);
}

void tracefold_counter_int4_(const char* name, const std::int32_t* value, std::size_t length) {
  count(fortran_text(name, length), *value);
}

void tracefold_counter_int8_(const char* name, const std::int64_t* value, std::size_t length) {
  count(fortran_text(name, length), static_cast<double>(*value));
}

void tracefold_parameter_int_(const char* name, const std::int64_t* value, std::size_t length) {
  set_parameter(fortran_text(name, length), ValueType::Signed, *value);
}

void tracefold_parameter_int4_(const char* name, const std::int32_t* value, std::size_t length) {
  set_parameter(fortran_text(name, length), ValueType::Signed, *value);
}

void tracefold_parameter_string_(const char* name, const char* value, std::size_t name_length,
                                 std::size_t value_length) {
  set_text_parameter(fortran_text(name, name_length), fortran_text(value, value_length));
}

void tracefold_recording_off_() { tracefold::switch_recording(false); }

void tracefold_recording_on_() { tracefold::switch_recording(true); }

/// Wide enough for a logical of any kind.
std::int64_t tracefold_is_recording_() { return tracefold::is_switched_off() ? 0 : 1; }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
