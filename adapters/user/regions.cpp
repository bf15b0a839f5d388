#include <algorithm>
#include <cstring>

#include "model/markers.hpp"
#include "runtime/hooks.hpp"
#include "tracefold/tracefold.h"

namespace {

using namespace tracefold;

std::string_view text_of(const char* name, std::size_t longest = kLongestName) {
  return name == nullptr ? "(null)" : std::string_view{name, strnlen(name, longest)};
}

/// The name goes into the buffer, since it may not outlive the call and a hook looks nothing up.
void append_named(RecordType type, std::string_view name, const void* frame, const void* site) {
  const HookGuard guard;
  if (!guard) return;
  append_slowly(header_of(type, name.size()), kNow, std::array{address_of(frame), address_of(site)}, name);
}

void append_marker(std::string_view name, const void* frame, const void* site) {
  append_named(RecordType::UserBegin, name, frame, site);
  append_named(RecordType::UserEnd, name, frame, site);
}

}  // namespace

[[gnu::visibility("default")]] void tracefold_region_begin(const char* name) {
  append_named(RecordType::UserBegin, text_of(name), __builtin_dwarf_cfa(), __builtin_return_address(0));
}

[[gnu::visibility("default")]] void tracefold_region_end(const char* name) {
  append_named(RecordType::UserEnd, text_of(name), __builtin_dwarf_cfa(), __builtin_return_address(0));
}

[[gnu::visibility("default")]] void tracefold_progress(void) {
  append_marker(kProgressMarker, __builtin_dwarf_cfa(), __builtin_return_address(0));
}

[[gnu::visibility("default")]] void tracefold_phase(const char* name) {
  constexpr std::size_t kLongestPhase = 256;
  std::array<char, kPhaseMarker.size() + kLongestPhase> marker;
  char* const label = std::ranges::copy(kPhaseMarker, marker.data()).out;
  char* const end = std::ranges::copy(text_of(name, kLongestPhase), label).out;
  append_marker({marker.data(), end}, __builtin_dwarf_cfa(), __builtin_return_address(0));
}
