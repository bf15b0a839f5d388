#include <fmt/format.h>

#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "analysis/top/standing.hpp"
#include "format/json_output.hpp"
#include "model/support/text.hpp"

namespace tracefold::top {
namespace {

std::string_view word_for(JobState state) {
  return state == JobState::Running ? "running" : state == JobState::Stopped ? "stopped" : "finished";
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

double imbalance_of(const Shares& shares) { return shares.mean > 0 ? shares.most / shares.mean : 1; }

std::span<const Standing::Row> first_rows(const Standing& standing, std::size_t rows) {
  return std::span{standing.rows}.first(std::min(rows, standing.rows.size()));
}

Json json_of_shares(const Shares& shares) {
  return {{"min", shares.least},
          {"mean", shares.mean},
          {"max", shares.most},
          {"min_rank", shares.least_rank},
          {"max_rank", shares.most_rank}};
}

}  // namespace

void write_text(std::ostream& out, const Standing& standing, std::size_t rows) {
  const Definitions& run = *standing.definitions;
  const bool has_peers = run.processes.size() > 1;
  out << headline_of(run) << ", " << word_for(standing.state) << '\n';
  for (const std::string& warning : run.run.warnings) out << "warning: " << printable(warning) << '\n';
  const Shares& work = standing.outside_mpi;
  if (has_peers) {
    out << fmt::format(
        "Load balance {}: rank {} spends {} of its time outside MPI, rank {} {}, the mean {}.\n",
        percent(1 / imbalance_of(work)), work.most_rank, percent(work.most), work.least_rank,
        percent(work.least), percent(work.mean));
  }
  out << "\nExclusive time, as a share of "
      << (standing.is_whole_run ? "the whole run" : "the last " + duration_text(to_seconds(standing.span)))
      << ":\n";
  Table table{{"mean", "min", "max", "on rank", "max/mean", "visits", "region"}};
  for (const Standing::Row& row : first_rows(standing, rows)) {
    table.push_back({percent(row.shares.mean), percent(row.shares.least), percent(row.shares.most),
                     std::to_string(row.shares.most_rank), fmt::format("{:.2f}", imbalance_of(row.shares)),
                     count_text(row.totals.visits), label_of(row.region) + (row.is_muted ? " [muted]" : "")});
  }
  if (!has_peers) {
    table.front().front() = "share";
    for (auto& cells : table) cells.erase(cells.begin() + 1, cells.end() - 2);
  }
  write_table(out, table);
}

void write_json(std::ostream& out, const Standing& standing, std::size_t rows) {
  const Definitions& run = *standing.definitions;
  Json regions = Json::array();
  for (const Standing::Row& row : first_rows(standing, rows)) {
    regions.push_back({{"name", row.region.name},
                       {"file", row.region.file},
                       {"line", row.region.line},
                       {"visits", row.totals.visits},
                       {"muted", row.is_muted},
                       {"exclusive_seconds", to_seconds(row.totals.exclusive)},
                       {"share", json_of_shares(row.shares)},
                       {"imbalance", imbalance_of(row.shares)}});
  }
  write_object(out, {{"state", word_for(standing.state)},
                     {"ranks", run.processes.size()},
                     {"seconds", to_seconds(run.wall_time())},
                     {"window_seconds", to_seconds(standing.span)},
                     {"warnings", run.run.warnings},
                     {"load_balance", 1 / imbalance_of(standing.outside_mpi)},
                     {"outside_mpi", json_of_shares(standing.outside_mpi)},
                     {"regions", regions}});
}

}  // namespace tracefold::top
