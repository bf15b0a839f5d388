#include "cli/option_values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/support/error.hpp"
#include "model/support/text.hpp"

namespace tracefold::cli {

std::optional<double> number_before(std::string_view unit, std::string_view text) {
  text = trimmed(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || trimmed({end, text.end()}) != unit || !std::isfinite(number) || number < 0)
    return std::nullopt;
  return number;
}

void refuse_value(const Arguments& arguments, const std::string& name, const std::string& advice) {
  throw Error{name + " '" + printable(arguments.text(name)) + "' is not valid; use " + advice};
}

void refuse_together(const Arguments& arguments, const std::string& option,
                     std::initializer_list<const char*> others) {
  for (const char* other : others) {
    if (arguments.has(option) && (arguments.has(other) || !arguments.all(other).empty()))
      throw Error{option + " does not go with " + other};
  }
}

std::optional<std::size_t> rows_in(const Arguments& arguments) {
  const std::optional<std::size_t> rows = arguments.count("--top");
  return rows == 0U ? SIZE_MAX : rows;
}

std::optional<double> tolerance_in(const Arguments& arguments) {
  if (!arguments.has("--tolerance")) return std::nullopt;
  const std::optional<double> percent = number_before("%", arguments.text("--tolerance"));
  if (!percent) refuse_value(arguments, "--tolerance", "a percentage such as 5%");
  return *percent / 100;
}

std::optional<double> compute_scale_in(const Arguments& arguments) {
  constexpr double kLargestScale = 1000;
  if (!arguments.has("--compute-scale")) return std::nullopt;
  const std::string word = lower_case(trimmed(arguments.text("--compute-scale")));
  std::optional<double> scale = number_before(word.ends_with('x') ? "x" : "", word);
  if (const std::optional<double> percent = number_before("%", word)) scale = *percent / 100;
  if (!scale || *scale > kLargestScale)
    refuse_value(arguments, "--compute-scale", "a factor from 0 to 1000, such as 0.5");
  return scale;
}

std::optional<Nanoseconds> time_in(const Arguments& arguments, const std::string& name,
                                   const std::string& bare_number) {
  if (!arguments.has(name)) return std::nullopt;
  const std::map<std::string_view, double> units{
      {"", 1e9},  {"ns", 1},   {"us", 1e3},   {"\xc2\xb5s", 1e3}, {"ms", 1e6},
      {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9},      {"d", 86400e9}};
  const std::string word = lower_case(arguments.text(name));
  for (const auto& [unit, length] : units) {
    const std::optional<double> number = number_before(unit, word);
    if (number && *number * length < 4e18) return static_cast<Nanoseconds>(std::llround(*number * length));
  }
  refuse_value(arguments, name, bare_number + ", or a number with ns, us, ms, s, min, h or d");
}

std::optional<std::size_t> choice_in(const Arguments& arguments, const std::string& name,
                                     const std::vector<std::string>& choices) {
  if (!arguments.has(name)) return std::nullopt;
  const auto choice = std::ranges::find(choices, lower_case(trimmed(arguments.text(name))));
  if (choice == choices.end()) refuse_value(arguments, name, joined(choices, ", "));
  return static_cast<std::size_t>(choice - choices.begin());
}

}  // namespace tracefold::cli
