#include "analysis/report/mpi_summary.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/events/mpi_time.hpp"
#include "analysis/text/places.hpp"

namespace tracefold::reporting {
namespace {

enum class Use : std::uint8_t { Program, Mpi, StartOrEnd };

std::vector<Use> uses_of_paths(const Definitions& definitions, const CallTree& tree) {
  std::vector<Use> uses(tree.size(), Use::Program);
  for (PathId path = 1; path < tree.size(); ++path) {
    if (const PathId call = mpi_call_of(definitions, tree, path); call != CallTree::kTop)
      uses[path] = counts_as_mpi(definitions.regions[tree[call].region]) ? Use::Mpi : Use::StartOrEnd;
  }
  return uses;
}

MpiShare share_in(const Values& exclusive, std::span<const Use> uses) {
  MpiShare share;
  for (PathId path = 1; path < exclusive.size(); ++path) {
    if (uses[path] != Use::StartOrEnd) share.application += exclusive[path];
    if (uses[path] == Use::Mpi) share.mpi += exclusive[path];
  }
  return share;
}

/// A folded trace stores each thread's MPI time and span, which beat what shared histograms tell. They are
/// measured apart from the call tree, so they are taken only if they add up to its MPI time.
void use_stored_times(MpiSummary& summary, const Definitions& definitions) {
  constexpr double kTolerance = 1e-3;
  std::vector<MpiShare> stored(summary.by_rank.size());
  MpiShare all;
  for (const Location& location : definitions.locations) {
    const Nanoseconds span = location.mpi_span > 0 ? location.mpi_span : location.duration;
    for (MpiShare* share : {&stored[location.rank], &all}) {
      share->application += span;
      share->mpi += location.mpi_time;
    }
  }
  const double expected = seconds_of(summary.total.mpi);
  if (std::abs(seconds_of(all.mpi) - expected) > kTolerance * expected) return;
  // Only the sum is known of the time before MPI_Init.
  const Sum before = summary.total.application - std::min(summary.total.application, all.application);
  for (MpiShare& share : stored) share.application += before / stored.size();
  summary.by_rank = std::move(stored);
}

}  // namespace

std::string CallSite::label() const {
  if (!place.empty()) return function + " at " + without_folders(place);
  return caller.empty() ? function : function + " in " + caller;
}

double MpiShare::share() const {
  return application == 0 ? 0 : static_cast<double>(mpi) / static_cast<double>(application);
}

bool counts_as_mpi(const Region& region) {
  return region.paradigm == Paradigm::Mpi && region.name != "MPI_Init" && region.name != "MPI_Init_thread" &&
         region.name != "MPI_Finalize";
}

Sum time_in_mpi(const Definitions& definitions, const CallTree& tree, const Values& times) {
  Sum sum = 0;
  for (PathId path = 1; path < times.size(); ++path)
    sum += is_mpi_time(definitions, tree, path) ? times[path] : 0;
  return sum;
}

std::vector<MpiShare> shares_by_rank(const Definitions& definitions, const RunProfile& profile) {
  const std::vector<Use> uses = uses_of_paths(definitions, profile.tree());
  std::vector<MpiShare> shares(definitions.processes.size());
  for (std::uint32_t rank = 0; rank < shares.size(); ++rank)
    shares[rank] = share_in(profile.of_rank(rank, kTime, Scope::Exclusive), uses);
  return shares;
}

void add_shares(MpiSummary& summary, const Definitions& definitions, const RunProfile& profile) {
  summary.total =
      share_in(profile.total(kTime, Scope::Exclusive), uses_of_paths(definitions, profile.tree()));
  const Certainty certainty = profile.certainty_by_rank(kTime);
  if (certainty == Certainty::Unknown) return;
  summary.by_rank = shares_by_rank(definitions, profile);
  summary.is_by_rank_estimated = certainty == Certainty::Estimated;
  if (summary.is_by_rank_estimated) use_stored_times(summary, definitions);
}

}  // namespace tracefold::reporting
