#include "analysis/compare/measured_run.hpp"

#include <algorithm>
#include <map>

#include "analysis/report/reading.hpp"
#include "analysis/report/text_parts.hpp"
#include "model/support/error.hpp"
#include "model/support/text.hpp"

namespace tracefold::comparing {
namespace {

using reporting::kTime;
using reporting::Scope;
using reporting::seconds_of;

Report read_figures(const std::string& run) {
  return reporting::read_file(find_run_file(run, {FileKind::Profile, FileKind::Folded, FileKind::Otf2}),
                              reporting::Purpose::Everything);
}

/// By rank.
std::vector<double> net_seconds_of(const MeasuredRun& run) {
  const Definitions& definitions = run.report.definitions;
  const reporting::RunProfile& profile = run.report.profile;
  const std::vector<Nanoseconds> walls = reporting::wall_times(definitions);
  std::vector<reporting::Sum> idle(walls.size());
  std::vector<double> net(walls.size());
  for (std::uint32_t rank = 0; rank < walls.size(); ++rank) {
    idle[rank] = sum_where(run.is_start_or_end, profile.of_rank(rank, kTime, Scope::Exclusive));
    net[rank] = std::max(to_seconds(walls[rank]) - seconds_of(idle[rank]), 0.0);
  }
  if (run.certainty() == reporting::Certainty::Exact) return net;

  // Each rank has its own span. What lies around that is known in sum for the ranks that share a histogram of
  // MPI_Init, and so have the same estimate of it.
  std::vector<Nanoseconds> spans = walls;
  for (const Location& location : definitions.locations) {
    if (location.mpi_span > 0) spans[location.rank] = location.mpi_span;
  }
  struct Alike {
    double around = 0;
    double ranks = 0;
  };
  std::map<reporting::Sum, Alike> by_idle;
  double unshared = seconds_of(sum_where(run.is_start_or_end, profile.total(kTime, Scope::Exclusive)));
  for (std::size_t rank = 0; rank < walls.size(); ++rank) {
    Alike& alike = by_idle[idle[rank]];
    alike.around += to_seconds(walls[rank]) - to_seconds(spans[rank]) - seconds_of(idle[rank]);
    ++alike.ranks;
    unshared -= seconds_of(idle[rank]);
  }
  for (std::size_t rank = 0; rank < walls.size(); ++rank) {
    const Alike& alike = by_idle[idle[rank]];
    const double around = alike.around / alike.ranks - unshared / static_cast<double>(walls.size());
    net[rank] = std::max(to_seconds(spans[rank]) + around, 0.0);
  }
  return net;
}

/// The files of other tools do not say whether the job was killed.
bool some_rank_ended_early(const MeasuredRun& run) {
  const reporting::Values visits = run.report.profile.total(reporting::kVisits, Scope::Exclusive);
  reporting::Sum starts = 0;
  reporting::Sum ends = 0;
  for (PathId path = 1; path < visits.size(); ++path) {
    if (run.is_start_or_end[path] && !run.is_start_or_end[run.tree()[path].parent])
      (run.region_at(path).name == "MPI_Finalize" ? ends : starts) += visits[path];
  }
  return ends > 0 && ends < std::min<reporting::Sum>(starts, run.summary.ranks);
}

/// Some files have the command as one text.
std::string arguments_in(const std::vector<std::string>& command, const std::string& program) {
  if (command.size() > 1) return joined(std::span{command}.subspan(1), " ");
  const std::size_t start = command.empty() ? std::string::npos : command.front().find(program + ' ');
  return start == std::string::npos ? "" : command.front().substr(start + program.size() + 1);
}

}  // namespace

MeasuredRun::MeasuredRun(const std::string& run) : MeasuredRun{run, read_figures(run)} {}

MeasuredRun::MeasuredRun(std::string name, Report contents)
    : report{std::move(contents)}, summary{.name = std::move(name)}, is_start_or_end(tree().size()) {
  const Definitions& definitions = report.definitions;
  if (definitions.wall_time() == 0 || tree().size() < 2 || definitions.processes.empty())
    throw Error{summary.name + ": it holds no times"};
  const reporting::Values times = report.profile.total(kTime, Scope::Exclusive);
  for (PathId path = 1; path < tree().size(); ++path) {
    const Region& region = region_at(path);
    // The formats differ on when a thread's outermost region begins.
    if (!is_program(path) || tree().size() == 2) summary.fingerprint += times[path];
    is_start_or_end[path] = is_start_or_end[tree()[path].parent] ||
                            (region.paradigm == Paradigm::Mpi && !reporting::counts_as_mpi(region));
  }
  // The reader of OTF2 makes up a root of this name where there is none.
  if (region_at(1).paradigm == Paradigm::Measurement && region_at(1).name != "program")
    summary.program = region_at(1).name;
  summary.arguments = arguments_in(definitions.run.command, summary.program);
  summary.ranks = definitions.processes.size();
  summary.threads = definitions.locations.size();
  summary.workers = summary.ranks;
  for (const Location& location : definitions.locations)
    summary.workers += location.thread != 0 && location.is_openmp_worker ? 1 : 0;
  summary.seconds = to_seconds(definitions.wall_time());
  net_seconds_by_rank = net_seconds_of(*this);
  summary.net_seconds = std::ranges::max(net_seconds_by_rank);
  summary.warnings = definitions.run.warnings;
  summary.complete = definitions.run.complete && !definitions.run.warns_that(kExcerptWarning);
  if (summary.complete && some_rank_ended_early(*this)) {
    summary.complete = false;
    summary.warnings.emplace_back("some ranks did not reach MPI_Finalize");
  }
}

bool MeasuredRun::is_program(PathId path) const {
  if (region_at(path).role == RegionRole::Program) return true;
  // Score-P has this root if it records MPI alone.
  return tree()[path].parent == CallTree::kTop &&
         (region_at(path).paradigm == Paradigm::Measurement || region_at(path).name == "PARALLEL");
}

reporting::Sum sum_where(const std::vector<bool>& is_marked, const reporting::Values& values) {
  reporting::Sum sum = 0;
  for (PathId path = 1; path < values.size(); ++path) sum += is_marked[path] ? values[path] : 0;
  return sum;
}

std::string size_of(const RunSummary& run) {
  const std::string ranks = reporting::counted(run.ranks, "rank");
  return run.workers == run.ranks ? ranks : ranks + ", " + reporting::counted(run.workers, "thread");
}

}  // namespace tracefold::comparing
