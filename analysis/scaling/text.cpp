#include <fmt/format.h>

#include <algorithm>

#include "analysis/compare/run_output.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/scaling/output.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"

namespace tracefold::scaling {
namespace {

/// "8", or "8x4" with 4 threads in each rank.
std::string short_size(const Point& point) {
  const RunSummary& run = point.run();
  if (run.workers == run.ranks) return std::to_string(run.ranks);
  return fmt::format("{}x{:.4g}", run.ranks,
                     static_cast<double>(run.workers) / static_cast<double>(run.ranks));
}

std::vector<std::string> size_titles(const Study& study) {
  std::vector<std::string> titles;
  std::ranges::transform(study.points, std::back_inserter(titles), short_size);
  return titles;
}

void write_times(std::ostream& out, const Study& study) {
  const bool has_workers = std::ranges::any_of(
      study.points, [](const Point& point) { return point.run().workers > point.run().ranks; });
  Table table{{has_workers ? "ranks x threads" : "ranks", "runs", "median", "min", "max", "deviation",
               study.is_weak ? "scaled speedup" : "speedup", "ideal", "efficiency", "typical run"}};
  for (const Point& point : study.points) {
    const Spread& time = point.time;
    table.push_back({short_size(point), count_text(point.repeats.runs.size()), duration_text(time.median),
                     duration_text(time.min), duration_text(time.max),
                     time.deviation ? duration_text(*time.deviation) : "-",
                     fmt::format("{:.2f}", point.speedup()), fmt::format("{:.4g}", point.scale),
                     percent_or_dash(point.efficiency()), printable(point.run().name)});
  }
  write_table(out << '\n', table);
  out << "Times are the slowest rank's, without MPI_Init and MPI_Finalize.\n";
}

void write_fits(std::ostream& out, const Study& study) {
  Table table{{"serial", "error", "worst miss", "law"}};
  for (const Fit& fit : study.fits) {
    const bool is_meant = &fit == study.fits.data();
    const char* const other_kind =
        study.is_weak ? ", which is meant for strong scaling" : ", which is meant for --weak";
    table.push_back({percent_or_dash(fit.serial_fraction), percent_or_dash(fit.error),
                     percent_or_dash(fit.worst_miss),
                     fmt::format("{}{}{}", name_of(fit.law), is_meant ? "" : other_kind,
                                 fit.holds() ? "" : ": does not fit")});
  }
  if (table.size() > 1) write_table(out << '\n', table);
}

void write_factors(std::ostream& out, const Study& study) {
  Table table{size_titles(study)};
  table.front().emplace_back("POP factor of the typical run");
  for (const FactorName& name : kFactorNames) {
    if (std::ranges::none_of(study.points,
                             [&](const Point& point) { return (point.factors.*name.factor).has_value(); }))
      continue;
    std::vector<std::string>& cells = table.emplace_back();
    for (const Point& point : study.points) cells.push_back(percent_or_dash(point.factors.*name.factor));
    cells.push_back(std::string(2 * name.depth, ' ').append(name.title));
  }
  if (table.size() > 1) write_table(out << '\n', table);
}

void write_regions(std::ostream& out, const Study& study, std::size_t rows) {
  const std::span<const RegionScaling> worst = study.worst_regions();
  if (worst.empty()) return;
  const std::size_t last = study.points.size() - 1;
  Table table{size_titles(study)};
  table.front().insert(table.front().end(), {"ideal", "lost", "region"});
  for (const RegionScaling& region : worst.first(std::min(rows, worst.size()))) {
    std::vector<std::string>& cells = table.emplace_back();
    std::ranges::transform(region.seconds, std::back_inserter(cells), duration_text);
    cells.insert(cells.end(), {duration_text(study.ideal_seconds(region, last)),
                               duration_text(study.lost_seconds(region, last)), label_of(region.region)});
  }
  out << "\nThe regions that lose most on " << size_of(study.points.back().run())
      << ", by their time without callees on the slowest rank:\n";
  write_table(out, table);
  reporting::write_more(out, rows, worst.size(), "region");
}

}  // namespace

void write_text(std::ostream& out, const Study& study, std::size_t rows) {
  comparing::write_lines(out, study.warnings, "warning: ");
  comparing::write_lines(out, sentences_on(study));
  write_times(out, study);
  write_fits(out, study);
  write_factors(out, study);
  write_regions(out, study, rows);
  if (!study.notes.empty()) comparing::write_lines(out << '\n', study.notes, "note: ");
}

}  // namespace tracefold::scaling
