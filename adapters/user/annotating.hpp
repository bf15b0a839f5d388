// What the forms of the annotation API share: Tracefold's and Score-P's, for C and for Fortran.
#pragma once

#include <cstring>
#include <string_view>

#include "adapters/caller.hpp"
#include "model/operations.hpp"
#include "runtime/hooks/described_region.hpp"

namespace tracefold::user {

inline std::string_view c_text(const char* text) {
  return text == nullptr ? "(null)" : std::string_view{text, strnlen(text, kLongestName)};
}

/// Fortran passes the length as a further argument: an int or a size_t, of which this takes the low half. The
/// text ends before its trailing blanks, or at a C_NULL_CHAR.
inline std::string_view fortran_text(const char* text, std::size_t length) {
  const auto size = static_cast<std::uint32_t>(length);
  const std::string_view padded{text, size == 0 ? 0 : strnlen(text, size)};
  return padded.substr(0, padded.find_last_not_of(' ') + 1).substr(0, kLongestName);
}

// In regions.cpp.
void begin_named(std::string_view name, Caller caller) noexcept;
void end_named(std::string_view name, Caller caller) noexcept;
void mark_progress(Caller caller) noexcept;
void mark_phase(std::string_view name, Caller caller) noexcept;

// In values.cpp. A label is kNoLabel if nothing is recorded.
std::int64_t counter_label(std::string_view name, std::string_view unit, op::ValueType type) noexcept;
void set_parameter(std::string_view name, op::ValueType type, std::int64_t bits) noexcept;
void set_text_parameter(std::string_view name, std::string_view text) noexcept;
void add_reading(std::int64_t label, op::ValueType type, std::int64_t bits) noexcept;
void count(std::string_view name, double value) noexcept;

}  // namespace tracefold::user
