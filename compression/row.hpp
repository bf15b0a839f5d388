// A field's column spelt out value by value, so that ranks can be compared visit by visit.
#pragma once

#include <optional>
#include <vector>

#include "compression/folded_trace.hpp"

namespace tracefold {

/// The values of `lead`, then those of `cycle` for ever, each time greater by `drift`.
struct Row {
  std::vector<std::int64_t> lead;
  std::vector<std::int64_t> cycle;
  std::int64_t drift = 0;

  [[nodiscard]] std::int64_t at(std::size_t visit) const;
  /// Finds the shortest cycle and lead that give the same values.
  void shorten();
};

/// Nothing if it has more than `longest` values. `is_table` says whether the column picks from its table.
std::optional<Row> row_of(const Column& column, bool is_table, std::size_t longest);
/// Throws if a table would have to drift.
Column column_of(Row row, bool is_table);

/// A sequence that has each of `parts` in it, with gaps, and for each part the positions that it takes.
struct Alignment {
  std::vector<std::int64_t> whole;
  std::vector<std::vector<bool>> taken;
};
/// Nothing if it has more than `longest` values.
std::optional<Alignment> align(const std::vector<std::vector<std::int64_t>>& parts, std::size_t longest);

}  // namespace tracefold
