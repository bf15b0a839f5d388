#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/events/left_out.hpp"
#include "analysis/page/shown_tree.hpp"
#include "analysis/page/views.hpp"
#include "analysis/text/units.hpp"

namespace tracefold::page {
namespace {

using reporting::Certainty;

/// Over all measures, rows and columns.
constexpr std::size_t kMostProfileValues = 1'500'000;

/// Calls are joined before ranks are, as long as a useful tree is left.
std::size_t most_paths_for(std::size_t ranks) {
  constexpr std::size_t kValuesOfPath = 5;
  return std::clamp<std::size_t>(kMostProfileValues / (kValuesOfPath * ranks), 300, 10'000);
}

std::vector<double> totals_by_row(const Measure& measure, const ShownTree& tree) {
  std::vector<double> totals(tree.rows.size());
  measure.values(kNone, [&](PathId path, double value) { totals[tree.row_of[path]] += value; });
  return totals;
}

void add_columns(PageData& data, const Definitions& definitions, std::size_t group) {
  data.array("columns");
  for (std::size_t first = 0; first < definitions.processes.size(); first += group) {
    data.object();
    data.number("first", first);
    data.number("last", std::min(first + group, definitions.processes.size()) - 1);
    if (group == 1) data.text("host", definitions.processes[first].host);
    data.close();
  }
  data.close();
}

/// A row is one number if all its columns have that.
void add_rows(PageData& data, const Measure& measure, const ShownTree& tree, std::size_t ranks,
              std::size_t group) {
  std::vector<std::vector<double>> rows(tree.rows.size());
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    measure.values(rank, [&](PathId path, double value) {
      std::vector<double>& row = rows[tree.row_of[path]];
      row.resize((ranks + group - 1) / group);
      row[rank / group] += value;
    });
  }
  data.array("rows");
  for (const std::vector<double>& row : rows) {
    if (std::ranges::adjacent_find(row, std::not_equal_to{}) == row.end()) {
      data.number("", row.empty() ? 0.0 : row.front());
    } else {
      data.numbers("", row);
    }
  }
  data.close();
}

}  // namespace

void add_profile(PageData& data, const Report& report, std::span<const Measure> measures,
                 RegionTable& regions) {
  const Definitions& definitions = report.definitions;
  const std::size_t ranks = definitions.processes.size();
  if (report.profile.tree().size() == 1 || ranks == 0) return data.needs("profile", "The run has no calls.");
  const ShownTree tree = shown_tree(definitions, report.profile, most_paths_for(ranks), regions);
  std::vector<std::vector<double>> totals;
  std::vector<std::size_t> filled;
  for (const Measure& measure : measures) {
    totals.push_back(totals_by_row(measure, tree));
    filled.push_back(tree.rows.size() - static_cast<std::size_t>(std::ranges::count(totals.back(), 0.0)));
  }
  const std::size_t group =
      1 + (std::accumulate(filled.begin(), filled.end(), std::size_t{0}) * ranks / kMostProfileValues);

  data.object("profile");
  data.flag("lacks_ranks", ranks_shown(definitions).size() < ranks);
  add_columns(data, definitions, group);
  data.array("paths");
  for (const auto [parent, region] : tree.rows) data.tuple(static_cast<std::int32_t>(parent), region);
  data.close();
  data.array("measures");
  for (std::size_t index = 0; index < measures.size(); ++index) {
    const Measure& measure = measures[index];
    if (filled[index] == 0 && measure.unit == "bytes") continue;
    data.object();
    data.text("key", measure.key);
    data.text("parent", measure.parent);
    data.text("name", measure.name);
    data.text("unit", measure.unit);
    data.text("help", measure.help);
    data.flag("is_estimated", measure.by_rank == Certainty::Estimated);
    data.numbers("totals", totals[index]);
    if (measure.by_rank != Certainty::Unknown) add_rows(data, measure, tree, ranks, group);
    data.close();
  }
  data.close();

  std::vector<std::string> notes = report.profile.doubts();
  if (tree.joined > 0) {
    notes.push_back(
        fmt::format("The {} call paths with the least time are joined as smaller calls. 'tracefold report "
                    "--tree' has all.",
                    count_text(tree.joined)));
  }
  if (group > 1) {
    notes.push_back(fmt::format(
        "Ranks are summed in groups of {}. 'tracefold report --csv --by-rank' has each rank's values.",
        group));
  }
  if (!definitions.run.intrusion.muted.empty()) {
    notes.push_back(fmt::format(
        "Throttling muted some functions ({}), whose later calls count as their callers' own time. "
        "'tracefold report' names them.",
        definitions.run.intrusion.muted.size()));
  }
  data.texts("notes", notes);
  data.close();
}

}  // namespace tracefold::page
