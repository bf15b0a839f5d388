// For JSON that is too large to build in memory first.
#pragma once

#include <string>
#include <string_view>

#include "model/support/text.hpp"

namespace tracefold {

/// With its quotes. Bytes that are not UTF-8 become U+FFFD, and '<' is escaped so that HTML can hold it too.
inline std::string json_string(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string result{'"'};
  for (const char letter : valid_utf8(text)) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < 0x20 || letter == '<') {
      result += {'\\', 'u', '0', '0', kDigits[code >> 4U], kDigits[code & 15U]};
      continue;
    }
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result + '"';
}

}  // namespace tracefold
