// Regions and marks that go by their names.
#include <algorithm>

#include "adapters/user/annotating.hpp"
#include "model/markers.hpp"
#include "runtime/hooks/hooks.hpp"
#include "tracefold/tracefold.h"

namespace tracefold::user {
namespace {

/// The name goes into the buffer, since it may not outlive the call and a hook looks nothing up.
void append_named(RecordType type, std::string_view name, Caller caller) {
  const HookGuard guard;
  if (!guard) return;
  append_slowly(header_of(type, name.size()), kNow, std::array{caller.frame, caller.site}, name);
}

void append_marker(std::string_view name, Caller caller) {
  begin_named(name, caller);
  end_named(name, caller);
}

}  // namespace

void begin_named(std::string_view name, Caller caller) noexcept {
  append_named(RecordType::UserBegin, name, caller);
}

void end_named(std::string_view name, Caller caller) noexcept {
  append_named(RecordType::UserEnd, name, caller);
}

void mark_progress(Caller caller) noexcept { append_marker(kProgressMarker, caller); }

void mark_phase(std::string_view name, Caller caller) noexcept {
  constexpr std::size_t kLongestPhase = 256;
  std::array<char, kPhaseMarker.size() + kLongestPhase> marker;
  char* const label = std::ranges::copy(kPhaseMarker, marker.data()).out;
  char* const end = std::ranges::copy(name.substr(0, kLongestPhase), label).out;
  append_marker({marker.data(), end}, caller);
}

}  // namespace tracefold::user

using namespace tracefold::user;

[[gnu::visibility("default")]] void tracefold_region_begin(const char* name) {
  begin_named(c_text(name), TRACEFOLD_CALLER);
}

[[gnu::visibility("default")]] void tracefold_region_end(const char* name) {
  end_named(c_text(name), TRACEFOLD_CALLER);
}

[[gnu::visibility("default")]] void tracefold_progress(void) { mark_progress(TRACEFOLD_CALLER); }

[[gnu::visibility("default")]] void tracefold_phase(const char* name) {
  mark_phase(c_text(name), TRACEFOLD_CALLER);
}
