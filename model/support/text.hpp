// Small string helpers for settings and messages.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracefold {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
/// The trimmed, non-empty pieces between separators.
std::vector<std::string> split_list(std::string_view text, char separator = ',');
std::string joined(std::span<const std::string> parts, std::string_view separator);
/// The candidate with the smallest edit distance from `word`.
std::string nearest_word(std::string_view word, std::span<const std::string> candidates);
/// Replaces bytes that are not UTF-8, which JSON and XML cannot hold, with U+FFFD.
std::string valid_utf8(std::string_view text);
/// Writes control characters as escapes, so that a name cannot break a table or steer a terminal.
std::string printable(std::string_view text);

}  // namespace tracefold
