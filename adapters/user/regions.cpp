#include <cstring>

#include "runtime/hooks.hpp"
#include "tracefold/tracefold.h"

namespace {

using namespace tracefold;

/// The name goes into the buffer, since it may not outlive the call and a hook looks nothing up.
void append_named(RecordType type, const char* name, const void* frame, const void* site) {
  const HookGuard guard;
  if (!guard) return;
  const std::string_view text =
      name == nullptr ? "(null)" : std::string_view{name, strnlen(name, kLongestName)};
  append_slowly(header_of(type, text.size()), kNow, std::array{address_of(frame), address_of(site)}, text);
}

}  // namespace

[[gnu::visibility("default")]] void tracefold_region_begin(const char* name) {
  append_named(RecordType::UserBegin, name, __builtin_dwarf_cfa(), __builtin_return_address(0));
}

[[gnu::visibility("default")]] void tracefold_region_end(const char* name) {
  append_named(RecordType::UserEnd, name, __builtin_dwarf_cfa(), __builtin_return_address(0));
}
