// The program's own counters and parameters over a whole run, by call path and name.
#pragma once

#include <string>

#include "model/annotations.hpp"
#include "model/definitions.hpp"

namespace tracefold {

struct AnnotationTable {
  struct Key {
    PathId path = 0;
    std::string name;
    std::string detail;  ///< A counter's unit, or a parameter's value.
    auto operator<=>(const Key&) const = default;
  };

  std::map<Key, ReadingTotals> readings;
  std::map<Key, ParameterTotals> parameters;

  /// Adds those of one of the threads of `rank`. `paths` translates its call paths, unless it is empty.
  void add(const Annotations& thread, const Definitions& definitions, std::uint32_t rank,
           std::span<const PathId> paths = {});
  /// `paths` translates those of `other`.
  void add(const AnnotationTable& other, std::span<const PathId> paths);
  [[nodiscard]] bool empty() const { return readings.empty() && parameters.empty(); }
  /// Histograms do not tell how long a parameter had a value.
  [[nodiscard]] bool knows_times() const;

  [[nodiscard]] Bytes pack() const;
  static AnnotationTable unpack(ByteSpan bytes, std::size_t paths);
};

/// How Annotations::kOtherValues is shown.
inline constexpr std::string_view kOtherValuesText = "(other values)";

/// A number with all its digits, or the text that `rank` has under that number.
std::string value_as_text(op::ValueType type, std::int64_t bits, const Definitions& definitions,
                          std::uint32_t rank);

}  // namespace tracefold
