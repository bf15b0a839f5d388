#include "model/support/text.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tracefold {
namespace {

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replace = std::exchange(diagonal, row[i]) + (letter == right[i - 1] ? 0 : 1);
      row[i] = std::min({replace, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

/// The length of the character at the start of `text`, or 0 if it is malformed.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
  if (text.size() < length) return 0;
  unsigned code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((static_cast<unsigned char>(next) & 0xc0U) != 0x80) return 0;
    code = code << 6U | (static_cast<unsigned char>(next) & 0x3fU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool reserved =
      (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return overlong || reserved ? 0 : length;
}

// Not <cctype>: the program's locale must not change what a setting means.
std::string with_letters_moved(std::string_view text, char from, char to) {
  std::string result{text};
  for (char& letter : result) {
    if (letter >= from && letter < from + 26) letter = static_cast<char>(letter - from + to);
  }
  return result;
}

/// Control characters, and those that turn the rest of a line round.
bool controls_the_terminal(std::string_view character) {
  const auto is_within = [character](std::string_view start, unsigned first, unsigned last) {
    const auto code = static_cast<unsigned char>(character.back());
    return character.substr(0, character.size() - 1) == start && code >= first && code <= last;
  };
  return is_within("", 0, 0x1f) || is_within("", 0x7f, 0x7f) || is_within("\xc2", 0x80, 0x9f) ||
         is_within("\xe2\x80", 0xaa, 0xae) || is_within("\xe2\x81", 0xa6, 0xa9);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) { return with_letters_moved(text, 'A', 'a'); }

std::string upper_case(std::string_view text) { return with_letters_moved(text, 'a', 'A'); }

std::vector<std::string> split_list(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (const auto piece = trimmed(text.substr(0, end)); !piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string nearest_word(std::string_view word, std::span<const std::string> candidates) {
  const auto best = std::ranges::min_element(
      candidates, {}, [word](const std::string& candidate) { return edit_distance(word, candidate); });
  return best == candidates.end() ? std::string{} : *best;
}

std::string valid_utf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    result += length == 0 ? "\xef\xbf\xbd" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::string valid = valid_utf8(text);
  std::string result;
  for (text = valid; !text.empty(); text.remove_prefix(character_length(text))) {
    const std::string_view character = text.substr(0, character_length(text));
    if (!controls_the_terminal(character)) {
      result += character;
      continue;
    }
    for (const char byte : character) {
      const auto code = static_cast<unsigned char>(byte);
      result += {'\\', 'x', kDigits[code >> 4U], kDigits[code & 15U]};
    }
  }
  return result;
}

}  // namespace tracefold
