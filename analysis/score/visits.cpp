#include "analysis/score/visits.hpp"

#include "analysis/report/reading.hpp"
#include "format/file.hpp"

namespace tracefold {

RunVisits visits_of(const std::filesystem::path& run) {
  const RunFile file = find_run_file(run, {FileKind::Profile, FileKind::Folded, FileKind::Otf2});
  Report report = reporting::read_file(file, reporting::Purpose::Visits);
  std::vector<std::vector<std::uint64_t>> by_rank = report.profile.take_visits_of_regions();
  Profile sums = naming_file(file.path, [&report] { return std::move(report.profile).narrowed(); });
  return {std::move(report.definitions), std::move(sums), std::move(by_rank), std::move(report.grid)};
}

}  // namespace tracefold
