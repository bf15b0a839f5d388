#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/hangs/hang_report.hpp"
#include "analysis/report/annotation_output.hpp"
#include "analysis/report/file_table.hpp"
#include "analysis/report/intrusion.hpp"
#include "analysis/report/kernel_share.hpp"
#include "analysis/report/output.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/text/places.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

using Cells = std::vector<std::string>;

void append(Cells& cells, const Cells& more) { cells.insert(cells.end(), more.begin(), more.end()); }

void write_headline(std::ostream& out, const Report& report, const Sheet& flat) {
  const Definitions& definitions = report.definitions;
  const Sum in_mpi =
      time_in_mpi(definitions, report.profile.tree(), report.profile.total(kTime, Scope::Exclusive));
  out << headline_of(definitions)
      << (in_mpi > 0 ? ", " + percent_text(in_mpi, all_time(flat)) + " in MPI\n" : "\n");
  write_warnings(out, definitions.run);
}

std::string value_text(std::optional<double> value) {
  if (!value) return "-";
  const double size = std::abs(*value);
  return size >= 1e4 && size < 1e9 ? fmt::format("{:.0f}", *value) : fmt::format("{:.4g}", *value);
}

const Cells& spread_titles() {
  static const Cells titles{"min", "rank", "mean", "max", "rank"};
  return titles;
}

Cells spread_cells(const Spread& spread, const RunProfile& profile) {
  const std::string mark = profile.certainty_by_rank(kTime) == Certainty::Estimated ? "~" : "";
  const auto holder = [](std::uint32_t rank) { return rank == kNone ? "-" : std::to_string(rank); };
  return {mark + time_text(spread.min), holder(spread.min_rank), duration_text(spread.mean / 1e9),
          mark + time_text(spread.max), holder(spread.max_rank)};
}

std::vector<Spread> spreads_to_show(const Report& report, const Sheet& sheet, Scope scope) {
  return report.definitions.processes.size() > 1 ? sheet.spreads(kTime, scope) : std::vector<Spread>{};
}

/// In a tree those with the most inclusive time, and none without its caller.
std::vector<std::size_t> rows_to_show(const Sheet& sheet, std::size_t limit) {
  std::vector<std::size_t> rows(sheet.rows().size());
  std::iota(rows.begin(), rows.end(), 0);
  if (sheet.layout() == Sheet::Layout::Tree) {
    Values weights;
    for (const Sheet::Row& row : sheet.rows()) {
      const Sum time = sheet.totals().at(weights.size(), kTime, Scope::Inclusive);
      weights.push_back(row.parent == kNone ? time : std::min(time, weights[row.parent]));
    }
    std::ranges::stable_sort(rows, std::greater{}, [&weights](std::size_t row) { return weights[row]; });
  }
  rows.resize(std::min(limit, rows.size()));
  std::ranges::sort(rows);
  return rows;
}

/// The main table, flat or as a tree.
class ProfileTable {
 public:
  ProfileTable(const Report& report, const Sheet& sheet, const View& view)
      : report_{report}, sheet_{sheet}, view_{view}, all_time_{all_time(sheet)} {
    if (is_tree_) spreads_ = spreads_to_show(report, sheet, Scope::Inclusive);
    // Kinds of traffic come in pairs, which are shown or left out together.
    for (std::size_t kind = 0; !is_tree_ && kind < Traffic::kKinds; ++kind) {
      if (totals_.has(kFirstBytes + kind) || totals_.has(kFirstBytes + (kind ^ 1U))) kinds_.push_back(kind);
    }
    // Those of TRACEFOLD_OS have a table of their own.
    const std::optional<OsMetrics> os = OsMetrics::of(report.definitions);
    for (Metric metric = kFirstCounter; metric < totals_.metric_count(); ++metric) {
      if (!os || !os->has(metric)) counters_.push_back(metric);
    }
  }

  void write(std::ostream& out) const {
    Table table{titles()};
    for (const std::size_t row : rows_to_show(sheet_, view_.rows)) table.push_back(cells_of(row));
    write_table(out, table);
    write_more(out, view_.rows, sheet_.rows().size(), is_tree_ ? "call path" : "region");
    if (report_.definitions.locations.size() < 2) return;
    out << "\nThe table sums over all ranks and threads"
        << (spreads_.empty() ? ".\n" : "; min, mean and max are of one rank's inclusive time.\n");
  }

 private:
  [[nodiscard]] Cells titles() const {
    Cells cells{"share", is_tree_ ? "inclusive" : "exclusive", is_tree_ ? "exclusive" : "inclusive",
                "visits"};
    if (!spreads_.empty()) append(cells, spread_titles());
    for (const std::size_t kind : kinds_) cells.emplace_back(kTrafficVerbs[kind]);
    for (const Metric metric : counters_)
      cells.push_back(
          printable(counter_title(report_.definitions, metric_name(report_.definitions, metric))));
    for (const std::string& name : view_.metrics.names()) append(cells, {name + " excl", name + " incl"});
    cells.emplace_back(is_tree_ ? "call path" : "region");
    return cells;
  }

  [[nodiscard]] Cells cells_of(std::size_t row) const {
    const Sheet::Row& place = sheet_.rows()[row];
    const bool is_muted = report_.definitions.run.intrusion.muting_of(place.region) != nullptr;
    const auto count = [&](Metric metric, Scope scope) {
      return static_cast<std::uint64_t>(totals_.at(row, metric, scope));
    };
    const Sum first = totals_.at(row, kTime, is_tree_ ? Scope::Inclusive : Scope::Exclusive);
    const Sum second = totals_.at(row, kTime, is_tree_ ? Scope::Exclusive : Scope::Inclusive);
    Cells cells{percent_text(first, all_time_), time_text(first), time_text(second),
                count_text(count(kVisits, Scope::Exclusive)) + (is_muted ? "+" : "")};
    if (!spreads_.empty()) append(cells, spread_cells(spreads_[row], report_.profile));
    for (const std::size_t kind : kinds_) {
      const std::uint64_t bytes = count(kFirstBytes + kind, Scope::Exclusive);
      cells.push_back(bytes == 0 ? "-" : size_text(bytes));
    }
    for (const Metric metric : counters_) {
      const std::uint64_t total = count(metric, Scope::Inclusive);
      cells.push_back(is_real(report_.definitions, metric) ? value_text(real_value(total))
                                                           : count_text(total));
    }
    const auto exclusive = view_.metrics.at(totals_, row, Scope::Exclusive);
    const auto inclusive = view_.metrics.at(totals_, row, Scope::Inclusive);
    for (std::size_t i = 0; i < exclusive.size(); ++i)
      append(cells, {value_text(exclusive[i]), value_text(inclusive[i])});
    cells.push_back(indent_for(place.depth) + label_of(report_.definitions.regions[place.region]) +
                    (is_muted ? "  [muted]" : ""));
    return cells;
  }

  static std::string indent_for(std::size_t depth) {
    constexpr std::size_t kDeepest = 30;
    return std::string(2 * std::min(depth, kDeepest), ' ') +
           (depth > kDeepest ? fmt::format("[{}] ", depth) : "");
  }

  const Report& report_;
  const Sheet& sheet_;
  const View& view_;
  const Figures& totals_ = sheet_.totals();
  bool is_tree_ = sheet_.layout() == Sheet::Layout::Tree;
  Sum all_time_;
  std::vector<Spread> spreads_;
  std::vector<std::size_t> kinds_;
  std::vector<Metric> counters_;
};

void write_spreads(std::ostream& out, const Report& report, const Sheet& flat, std::size_t limit) {
  const std::vector<Spread> spreads = spreads_to_show(report, flat, Scope::Exclusive);
  if (spreads.empty()) return;
  Table table{spread_titles()};
  append(table.back(), {"max/mean", "region"});
  for (const std::size_t row : rows_to_show(flat, limit)) {
    const Spread& spread = spreads[row];
    append(table.emplace_back(spread_cells(spread, report.profile)),
           {spread.mean > 0 ? fmt::format("{:.2f}", static_cast<double>(spread.max) / spread.mean) : "-",
            label_of(report.definitions.regions[flat.rows()[row].region])});
  }
  write_table(out << "\nExclusive time of one rank\n", table);
}

std::string place_of(const Definitions& definitions, const Gap& gap) {
  std::string text = "in " + call_text(definitions, gap.callpath.back(), gap.site);
  if (definitions.regions[gap.callpath.back()].paradigm != Paradigm::Mpi) {
    if (!gap.after.empty()) text += ", after " + gap.after;
    if (!gap.before.empty()) text += ", before " + gap.before;
  }
  if (!gap.ranks.empty()) text += (gap.ranks.size() == 1 ? ", rank " : ", ranks ") + gap.ranks.to_string();
  return printable(text);
}

void write_gaps(std::ostream& out, const Report& report, std::size_t limit) {
  if (report.gaps.empty()) return;
  out << "\nHistograms with the most time; the bins hold equal counts\n";
  for (const Gap& gap : std::span{report.gaps}.first(std::min(limit, report.gaps.size()))) {
    out << fmt::format("{:>9}  {}\n{:11}{}\n", time_text(gap.deltas.sum), place_of(report.definitions, gap),
                       "", histogram_text(report.definitions, gap.deltas));
  }
}

}  // namespace

void write_text(std::ostream& out, const Report& report, const View& view, const HangReport* hang) {
  const Definitions& definitions = report.definitions;
  const Sheet flat{definitions, report.profile, Sheet::Layout::Flat};
  write_headline(out, report, flat);
  if (hang != nullptr) write_text(out << '\n', *hang);
  out << '\n';
  for (const std::string& sentence : sentences_on(report, flat)) out << sentence << '\n';
  out << '\n';
  if (view.layout == Sheet::Layout::Tree) {
    ProfileTable{report, Sheet{definitions, report.profile, view.layout}, view}.write(out);
  } else {
    ProfileTable{report, flat, view}.write(out);
    write_spreads(out, report, flat, view.fewer_rows());
  }
  for (const std::string& doubt : report.profile.doubts()) out << doubt << '\n';
  for (const std::string& note : notes_on_regions(definitions, flat)) out << note << '\n';
  write_annotations_text(out, report, view.rows);
  write_kernel_share(out, report, flat, view.fewer_rows());
  write_gauges(out, definitions);
  write_file_text(out, definitions, view.fewer_rows());
  write_mpi_text(out, report.mpi, definitions, view.fewer_rows());
  write_intrusion(out, definitions, view.rows);
  write_gaps(out, report, view.fewer_rows());
}

}  // namespace tracefold::reporting
