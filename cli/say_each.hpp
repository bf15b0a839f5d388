#pragma once

#include <span>
#include <string>

#include "model/text.hpp"
#include "runtime/messages.hpp"

namespace tracefold::cli {

/// For the sentences that a CSV file has no place for.
inline void say_each(std::span<const std::string> sentences, const std::string& opening = "") {
  for (const std::string& sentence : sentences) say(opening + printable(sentence));
}

}  // namespace tracefold::cli
