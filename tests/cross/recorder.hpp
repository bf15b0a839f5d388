// Joins the real hooks to the real decoder. It stands in for the session, whose files need libraries that a
// cross compiler does not bring.
#pragma once

#include <map>
#include <string>

#include "runtime/clock.hpp"

namespace tracefold {

struct CallPath {
  int visits = 0;
  Nanoseconds entered = 0;  ///< The last time.
  Nanoseconds left = 0;
};

/// By names such as "/main/solve".
using CallPaths = std::map<std::string, CallPath>;

const Clock& start_recording();
CallPaths finish_thread();

}  // namespace tracefold
