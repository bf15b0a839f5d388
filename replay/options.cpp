#include "replay/options.hpp"

#include <fmt/format.h>

#include <charconv>

namespace tracefold::replay {
namespace {

template <class Number>
bool parse(std::string_view word, Number& number) {
  return std::from_chars(word.begin(), word.end(), number).ec == std::errc{};
}

}  // namespace

std::vector<std::string> to_words(const Options& options) {
  return {options.path,
          options.as_json ? "json" : "text",
          options.tolerance ? fmt::to_string(*options.tolerance) : "none",
          fmt::to_string(options.compute_scale),
          fmt::to_string(options.seed),
          fmt::to_string(static_cast<int>(options.draws)),
          options.io_dir,
          options.likely_rank ? fmt::to_string(*options.likely_rank) : "none"};
}

std::optional<Options> from_words(std::span<const std::string> words) {
  if (words.size() != to_words({}).size()) return std::nullopt;
  Options options{.path = words[0], .as_json = words[1] == "json", .io_dir = words[6]};
  if (double tolerance = 0; parse(words[2], tolerance)) options.tolerance = tolerance;
  if (int rank = 0; parse(words[7], rank)) options.likely_rank = rank;
  int draws = 0;
  if (!parse(words[3], options.compute_scale) || !parse(words[4], options.seed) || !parse(words[5], draws))
    return std::nullopt;
  options.draws = static_cast<Draws>(draws);
  return options;
}

}  // namespace tracefold::replay
