#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string_view>

namespace tracefold {

/// Nothing unless all of `digits` is one number that fits.
template <std::integral Number>
std::optional<Number> whole_number_in(std::string_view digits, int base = 10) {
  Number number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  return error == std::errc{} && end == digits.end() ? std::optional{number} : std::nullopt;
}

}  // namespace tracefold
