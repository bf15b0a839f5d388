#include <algorithm>
#include <cmath>

#include "analysis/compare/output.hpp"
#include "analysis/compare/run_output.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::comparing {
namespace {

std::string signed_text(const Measure& measure, Pair<double> values) {
  const double change = change_of(values);
  return (change == 0 ? "" : (change < 0 ? "-" : "+")) + amount_text(measure, std::abs(change));
}

std::vector<PathId> changed_paths(const Comparison& comparison, const Measure& measure) {
  std::vector<PathId> paths = comparison.ranked_by(measure);
  std::erase_if(paths, [&](PathId path) {
    return comparison.is_start_or_end(path) || change_of(comparison.values(measure, path)) == 0;
  });
  return paths;
}

void write_runs(std::ostream& out, const Comparison& comparison) {
  Table table{{"", "ranks", "threads", "net time", "wall time", "run"}};
  for (const std::size_t side : kSides) {
    const RunSummary& run = comparison.summary(side);
    table.push_back({kSideNames[side], count_text(run.ranks), count_text(run.threads),
                     duration_text(run.net_seconds), duration_text(run.seconds), printable(run.name)});
  }
  write_table(out << '\n', table);
  out << "Net time is the slowest rank's, without MPI_Init and MPI_Finalize.\n";
}

void write_changes(std::ostream& out, const Comparison& comparison, const View& view) {
  const Measure& measure = view.measure;
  const Measure& visits = comparison.measures()[reporting::kVisits];
  const std::vector<PathId> paths = changed_paths(comparison, measure);
  if (paths.empty()) {
    out << "\nNo call path differs in " << printable(measure.name) << ".\n";
    return;
  }
  Table table{{"change", "", "A", "B", "visits A", "visits B", "call path"}};
  for (const PathId path : std::span{paths}.first(std::min(paths.size(), view.rows))) {
    const Pair<double> values = comparison.values(measure, path);
    const Pair<double> calls = comparison.values(visits, path);
    const Presence presence = comparison.presence(path);
    const char* const word = presence == Presence::Added ? "added" : "removed";
    table.push_back({signed_text(measure, values), presence == Presence::Both ? relative_text(values) : word,
                     amount_text(measure, values[0]), amount_text(measure, values[1]),
                     amount_text(visits, calls[0]), amount_text(visits, calls[1]),
                     printable(path_text(comparison, path))});
  }
  out << (measure.is_time() ? "\nTime without callees, as the mean of the ranks:\n"
                            : "\n" + printable(measure.name) + " without callees, summed over the ranks:\n");
  write_table(out, table);
  reporting::write_more(out, view.rows, paths.size(), "call path");
}

void write_one_sided(std::ostream& out, const Comparison& comparison, Presence presence, std::size_t rows) {
  const std::vector<PathId> paths = outermost(comparison, presence);
  if (paths.empty()) return;
  const std::size_t side = presence == Presence::Added ? 1 : 0;
  const Measure& visits = comparison.measures()[reporting::kVisits];
  Table table{{"with callees", "visits", std::string{"only in "} + kSideNames[side]}};
  for (const PathId path : std::span{paths}.first(std::min(paths.size(), rows))) {
    table.push_back(
        {duration_text(comparison.values(comparison.time(), path, reporting::Scope::Inclusive)[side]),
         amount_text(visits, comparison.values(visits, path)[side]), printable(path_text(comparison, path))});
  }
  write_table(out << '\n', table);
  reporting::write_more(out, rows, paths.size(), "call path");
}

void write_sums(std::ostream& out, const Comparison& comparison) {
  Table table{{"sum of", "A", "B", "change", "most in"}};
  for (const Measure& measure : comparison.measures()) {
    const Pair<double> sums = comparison.whole(measure);
    if (measure.is_time() || sums == Pair<double>{}) continue;
    const std::vector<PathId> paths = changed_paths(comparison, measure);
    const std::string most = paths.empty()
                                 ? "-"
                                 : path_text(comparison, paths.front()) + ": " +
                                       signed_text(measure, comparison.values(measure, paths.front()));
    table.push_back({printable(measure.name), amount_text(measure, sums[0]), amount_text(measure, sums[1]),
                     relative_text(sums), printable(most)});
  }
  if (table.size() > 1) write_table(out << '\n', table);
}

}  // namespace

void write_text(std::ostream& out, const Comparison& comparison, const View& view) {
  write_lines(out, sentences_on(comparison, view.measure));
  write_lines(out, warnings_of(comparison), "warning: ");
  write_lines(out, comparison.notes(), "note: ");
  write_runs(out, comparison);
  write_changes(out, comparison, view);
  write_one_sided(out, comparison, Presence::Added, view.rows);
  write_one_sided(out, comparison, Presence::Removed, view.rows);
  write_sums(out, comparison);
  if (view.verdict) write_lines(out << '\n', sentences_on(*view.verdict, view.measure));
}

}  // namespace tracefold::comparing
