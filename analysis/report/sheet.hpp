// A profile laid out in rows: one for each region, or one for each call path.
#pragma once

#include <optional>

#include "analysis/report/run_profile.hpp"

namespace tracefold::reporting {

/// All metrics of all rows, for the run or for one rank.
class Figures {
 public:
  [[nodiscard]] Sum at(std::size_t row, Metric metric, Scope scope) const {
    const Values& column = columns_[2 * metric + static_cast<std::size_t>(scope)];
    return column.empty() ? 0 : column[row];
  }
  [[nodiscard]] bool knows(Metric metric) const { return is_known_[metric]; }
  /// Whether any row has more than 0.
  [[nodiscard]] bool has(Metric metric) const { return !columns_[2 * metric + 1].empty(); }
  [[nodiscard]] std::size_t metric_count() const { return is_known_.size(); }

 private:
  friend class Sheet;
  std::vector<Values> columns_;  ///< Empty if all are 0.
  std::vector<bool> is_known_;
};

/// A rank that never gets there counts with 0.
struct Spread {
  Sum min = 0;
  Sum max = 0;
  double mean = 0;
  /// The lowest rank that has it; or kNone if estimates are too close to tell.
  std::uint32_t min_rank = 0;
  std::uint32_t max_rank = 0;
};

class Sheet {
 public:
  enum class Layout : std::uint8_t {
    Flat,  ///< By falling exclusive time. Inclusive figures count a recursion once.
    Tree,  ///< Each path before its callees, and those by falling inclusive time.
  };
  struct Row {
    RegionId region = 0;
    PathId path = kNone;           ///< In a tree.
    std::uint32_t parent = kNone;  ///< A row.
    std::uint32_t depth = 0;
  };

  /// Both must outlive it.
  Sheet(const Definitions& definitions, const RunProfile& profile, Layout layout);

  [[nodiscard]] Layout layout() const { return adder_ ? Layout::Flat : Layout::Tree; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] const Figures& totals() const { return totals_; }
  [[nodiscard]] Figures of_rank(std::uint32_t rank) const;
  /// By row; empty if the metric is not known by rank.
  [[nodiscard]] std::vector<Spread> spreads(Metric metric, Scope scope) const;

 private:
  void list_regions();
  void list_paths();
  [[nodiscard]] Values by_row(const Values& by_path, Scope scope) const;
  [[nodiscard]] Figures figures_of(std::optional<std::uint32_t> rank) const;

  const Definitions& definitions_;
  const RunProfile& profile_;
  std::optional<RegionAdder> adder_;
  std::vector<Row> rows_;
  Figures totals_;
};

}  // namespace tracefold::reporting
