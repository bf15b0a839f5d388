#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// Something that every location has, and that many have in common.
template <class Value>
struct Variants {
  /// The locations from `first` up to `end` have `values[variant]`.
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    std::uint32_t variant = 0;
    bool operator==(const Run&) const = default;
  };

  std::vector<Value> values;
  std::vector<Run> runs;  ///< Ascending. A location that is in none takes the first value.

  static Variants of(std::uint32_t location, Value value) {
    Variants variants;
    variants.values.push_back(std::move(value));
    variants.runs.push_back({location, location + 1, 0});
    return variants;
  }

  /// kNone for a location that is in no run.
  [[nodiscard]] std::uint32_t variant_at(std::uint32_t location) const {
    const auto run = std::ranges::upper_bound(runs, location, {}, &Run::end);
    return run != runs.end() && run->first <= location ? run->variant : kNone;
  }

  [[nodiscard]] const Value& at(std::uint32_t location) const {
    const std::uint32_t variant = variant_at(location);
    return values[variant == kNone ? 0 : variant];
  }

  /// For locations above all that there are.
  void append(Run run) {
    if (!runs.empty() && runs.back().end == run.first && runs.back().variant == run.variant) {
      runs.back().end = run.end;
    } else {
      runs.push_back(run);
    }
  }

  /// Likewise, with variant `v` of `higher` as variant `renumbered[v]`.
  void append(std::span<const Run> higher, std::span<const std::uint32_t> renumbered) {
    for (const Run& run : higher) append({run.first, run.end, renumbered[run.variant]});
  }

  /// How many locations have each value.
  [[nodiscard]] std::vector<std::uint64_t> sizes() const {
    std::vector<std::uint64_t> counts(values.size());
    for (const Run& run : runs) counts[run.variant] += run.end - run.first;
    return counts;
  }

  bool operator==(const Variants&) const = default;
};

}  // namespace tracefold
