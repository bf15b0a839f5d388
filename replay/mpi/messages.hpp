#pragma once

#include <iostream>
#include <string>

#include "model/support/text.hpp"

namespace tracefold::replay {

inline constexpr int kBadInput = 2;  ///< An exit status.

inline void say(const std::string& text) {
  std::cerr << "tracefold: " + printable(text) + "\n" << std::flush;
}

}  // namespace tracefold::replay
