// Threads that a metric plugin starts for itself are no part of the program, and are not recorded. They are
// known by their name, which every thread inherits, however it is started.
#pragma once

#include <sys/prctl.h>

#include <array>

#include "runtime/hooks/hooks.hpp"

namespace tracefold {

/// Threads that the calling one starts meanwhile are helpers, and so are theirs.
class StartsHelpers {
 public:
  StartsHelpers() { prctl(PR_SET_NAME, kHelperName.data()); }
  StartsHelpers(const StartsHelpers&) = delete;
  StartsHelpers& operator=(const StartsHelpers&) = delete;
  ~StartsHelpers() { prctl(PR_SET_NAME, before_.data()); }

  static bool is_on_helper() { return own_name() == kHelperName; }

 private:
  using Name = std::array<char, 16>;
  static constexpr Name kHelperName{"tracefold-meter"};

  static Name own_name() {
    Name name{};
    prctl(PR_GET_NAME, name.data());
    return name;
  }

  Name before_ = own_name();
};

/// True if the calling thread is a helper, whose hooks do nothing from now on. Ask before taking the
/// session's lock: the plugin may wait for this thread while that is held.
inline bool deafen_helper(HookState& state) {
  if (state.recorder != nullptr || !StartsHelpers::is_on_helper()) return false;
  state.activity = Activity::Deaf;
  return true;
}

}  // namespace tracefold
