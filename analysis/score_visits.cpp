#include "analysis/score_visits.hpp"

#include "analysis/report/reading.hpp"
#include "format/file.hpp"

namespace tracefold {

RunVisits visits_of(const std::filesystem::path& run) {
  const RunFile file = find_run_file(run, {FileKind::Profile, FileKind::Folded, FileKind::Otf2});
  Report report = reporting::read_file(file, reporting::Purpose::Visits);
  const CallTree& tree = report.profile.tree();
  std::vector<std::vector<std::uint64_t>> by_rank(report.definitions.regions.size());
  for (std::uint32_t rank = 0; rank < report.definitions.processes.size(); ++rank) {
    const reporting::Values visits =
        report.profile.of_rank(rank, reporting::kVisits, reporting::Scope::Exclusive);
    for (PathId path = 1; path < tree.size(); ++path) {
      if (visits[path] == 0) continue;
      by_rank[tree[path].region].resize(std::size_t{rank} + 1);
      by_rank[tree[path].region][rank] += static_cast<std::uint64_t>(visits[path]);
    }
  }
  Profile sums = naming_file(file.path, [&report] { return std::move(report.profile).narrowed(); });
  return {std::move(report.definitions), std::move(sums), std::move(by_rank), std::move(report.grid)};
}

}  // namespace tracefold
