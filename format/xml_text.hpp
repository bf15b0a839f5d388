#pragma once

#include <string>
#include <string_view>

#include "model/text.hpp"

namespace tracefold {

/// Any bytes, as the text of an element or the value of an attribute.
inline std::string xml_text(std::string_view text) {
  std::string result;
  for (const char letter : valid_utf8(text)) {
    if (std::string_view{"<>&\"'\t\n\r"}.find(letter) != std::string_view::npos) {
      result += "&#" + std::to_string(int{letter}) + ';';
    } else if (static_cast<unsigned char>(letter) < 0x20) {
      result += printable({&letter, 1});  // XML 1.0 has no way to write these.
    } else {
      result += letter;
    }
  }
  return result;
}

}  // namespace tracefold
