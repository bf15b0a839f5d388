#include "analysis/score/sizes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/report/report.hpp"
#include "model/support/text.hpp"
#include "model/thread_operations.hpp"

namespace tracefold {
namespace {

// The bytes of OTF2's records. An operation shares the timestamp of its call's enter or leave.
constexpr double kTimestamp = 9;
constexpr double kRecordHead = 2;  ///< Its type and length. An enter or leave has no length.
constexpr double kSmallNumber = 2;
constexpr double kEnvelope = 5;  ///< Peer, communicator and tag, of which one is usually 0.

/// A length, and the bytes that are not 0.
double number_size(double value) { return value < 1 ? 1 : 2 + std::floor(std::log2(value) / 8); }

bool has(std::string_view name, std::string_view part) { return name.find(part) != std::string_view::npos; }

bool is_point_to_point(const Region& region) {
  return region.role == RegionRole::PointToPoint ||
         (region.paradigm == Paradigm::Mpi && lower_case(region.name).starts_with("mpi_start"));
}

/// What a profile shows of a run's MPI calls as a whole, for a mean rank.
struct MpiHabits {
  double requests = 0;
  double persistent_requests = 0;
  double message_bytes = 0;
  double real_peers = 1;  ///< The share of messages that are not for MPI_PROC_NULL, which leave no record.
};

bool starts_request(std::string_view name) { return name.starts_with("mpi_i") && !has(name, "probe"); }

/// A program that asks a grid for its neighbours usually talks to all of them, also past the edges.
double share_of_real_peers(const RunVisits& run, std::span<const RegionTotals> regions) {
  const auto asks = [&run](const RegionTotals& totals) {
    return run.definitions.regions[totals.region].name == "MPI_Cart_shift";
  };
  if (run.grid.empty() || std::ranges::none_of(regions, asks)) return 1;
  double sum = 0;
  for (const CartesianDimension& axis : run.grid)
    sum += axis.periodic ? 1 : 1 - 1.0 / std::max(axis.size, 1U);
  return sum / static_cast<double>(run.grid.size());
}

MpiHabits habits_of(const RunVisits& run, std::span<const RegionTotals> regions) {
  MpiHabits habits;
  habits.real_peers = share_of_real_peers(run, regions);
  double messages = 0;
  const auto ranks = static_cast<double>(run.definitions.processes.size());
  for (const RegionTotals& totals : regions) {
    const Region& region = run.definitions.regions[totals.region];
    if (!is_point_to_point(region)) continue;
    const std::string name = lower_case(region.name);
    const auto visits = static_cast<double>(totals.visits);
    if (starts_request(name) || name.starts_with("mpi_start")) habits.requests += visits / ranks;
    if (has(name, "_init")) habits.persistent_requests += visits / ranks;
    if (totals.traffic.bytes[Traffic::kSent] == 0) continue;
    messages += visits;
    habits.message_bytes += static_cast<double>(totals.traffic.bytes[Traffic::kSent]);
  }
  habits.message_bytes /= std::max(messages, 1.0);
  return habits;
}

/// The records of a request's completion are counted with the call that started it.
double point_to_point_bytes(std::string_view name, const MpiHabits& habits) {
  const double message = kRecordHead + kEnvelope + number_size(habits.message_bytes);
  const double request = message + kRecordHead + 2 * number_size(habits.requests / 2 + 1);
  if (name == "mpi_start") return request;
  // A profile does not say how many are started at once. Most programs start all that they have.
  if (name == "mpi_startall") return request * std::max(habits.persistent_requests, 1.0);
  const double messages = (has(name, "send") ? 1 : 0) + (has(name, "recv") ? 1 : 0);
  return messages * (starts_request(name) ? request : message);
}

/// Those of teams, tasks and locks share their timestamps with an enter or a leave.
double thread_bytes(const Region& region) {
  constexpr double kTeamRecord = 4;
  constexpr double kNumberedRecord = 9;
  switch (region.role) {
    case RegionRole::Parallel: return 2 * kTeamRecord;
    case RegionRole::Task:
    case RegionRole::UntiedTask: return 3 * kNumberedRecord;
    case RegionRole::Critical: return 2 * kNumberedRecord;
    case RegionRole::TaskCreate: return kNumberedRecord;
    case RegionRole::Wrapper:
      return has(region.name, "wait") ? 2 * kNumberedRecord : has(region.name, "lock") ? kNumberedRecord : 0;
    default: return 0;
  }
}

/// Beside the enter and the leave of one visit.
double operation_bytes(const Region& region, const RegionTotals& totals, const MpiHabits& habits) {
  if (is_threading(region.paradigm)) return thread_bytes(region);
  if (region.paradigm != Paradigm::Mpi) return 0;
  const std::string name = lower_case(region.name);
  if (has(name, "_init")) return 0;
  if (is_point_to_point(region)) return habits.real_peers * point_to_point_bytes(name, habits);
  const auto moved = [&totals](std::size_t kind) {
    return number_size(static_cast<double>(totals.traffic.bytes[kind]) / static_cast<double>(totals.visits));
  };
  const double request = number_size(habits.requests / 2 + static_cast<double>(totals.visits) / 4 + 1);
  switch (region.role) {
    case RegionRole::Barrier:
    case RegionRole::OneToAll:
    case RegionRole::AllToOne:
    case RegionRole::AllToAll:
    case RegionRole::OtherCollective:
      return 2 * kRecordHead + 3 + moved(Traffic::kSent) + moved(Traffic::kReceived) +
             (starts_request(name) ? 2 * request : 0);
    case RegionRole::OneSided:
    case RegionRole::Atomic:
    case RegionRole::FileIo: return 2 * (kRecordHead + kSmallNumber + request) + kEnvelope;
    default: return 0;
  }
}

/// Counters are written as running totals, so most are about half of their last value.
double counter_bytes(const RunVisits& run) {
  const CallTree& tree = run.profile.tree();
  std::vector<double> totals(run.profile.counter_count());
  for (PathId path = 1; path < tree.size(); ++path) {
    if (tree[path].parent != CallTree::kTop) continue;
    for (std::size_t i = 0; i < totals.size(); ++i)
      totals[i] += static_cast<double>(run.profile.counters(path)[i]);
  }
  double bytes = totals.empty() ? 0 : kRecordHead + kSmallNumber;
  for (const double total : totals)
    bytes += 1 + number_size(total / 2 / static_cast<double>(run.definitions.locations.size()));
  return bytes;
}

Sizes definition_sizes(const RunVisits& run, std::span<const RegionTotals> regions,
                       const std::vector<bool>& excluded) {
  constexpr Sizes kRun{1300, 450};
  constexpr Sizes kLocation{170, 30};
  constexpr Sizes kRegion{35, 10};
  constexpr double kCompressedText = 0.3;
  const auto locations = static_cast<double>(run.definitions.locations.size());
  Sizes sizes{kRun.otf2 + kLocation.otf2 * locations, kRun.folded + kLocation.folded * locations};
  std::set<std::string_view> texts;
  for (const RegionTotals& totals : regions) {
    if (excluded[totals.region]) continue;
    const Region& region = run.definitions.regions[totals.region];
    texts.insert({region.name, region.canonical_name, region.file});
    sizes = {sizes.otf2 + kRegion.otf2, sizes.folded + kRegion.folded};
  }
  for (const std::string_view text : texts) {
    const auto length = static_cast<double>(text.size());
    sizes = {sizes.otf2 + length, sizes.folded + kCompressedText * length};
  }
  return sizes;
}

/// A folded timestamp costs what cannot be foreseen of the gap before it, and longer gaps vary more.
double folded_event_bytes(double gap, double rising_counters) {
  constexpr double kLeastBits = 0.5;
  constexpr double kSteadyNanoseconds = 20;
  constexpr double kBitsPerOctave = 0.8;
  constexpr double kBitsPerCounter = 6;
  return (kLeastBits + kBitsPerOctave * std::log2(1 + gap / kSteadyNanoseconds) +
          kBitsPerCounter * rising_counters) /
         8;
}

/// A counter costs next to nothing where it stands still, and it cannot rise more often than by its least
/// step.
double least_step_of(std::string_view counter) {
  constexpr double kShortestAbsence = 5000;
  return counter == kBlockedCounter || counter == kPreemptedCounter ? kShortestAbsence : 1;
}

/// A leave ends a gap of its own path, and an enter one of its caller's.
void add_folded_sizes(const RunVisits& run, const std::vector<bool>& excluded,
                      std::vector<Sizes>& by_region) {
  constexpr double kPathBytes = 11;  // Its place in the graph, and its totals.
  const CallTree& tree = run.profile.tree();
  std::vector<PathId> callers(tree.size(), CallTree::kTop);  ///< The nearest that are recorded.
  std::vector<double> own_time(tree.size());
  std::vector<double> gaps(tree.size());
  const std::size_t counters = run.profile.counter_count();
  std::vector<double> own_counts(tree.size() * counters);
  for (PathId path = 1; path < tree.size(); ++path) {
    const PathId parent = tree[path].parent;
    callers[path] = parent != CallTree::kTop && excluded[tree[parent].region] ? callers[parent] : parent;
    if (excluded[tree[path].region]) continue;
    const PathTotals& totals = run.profile.totals(path);
    own_time[path] += static_cast<double>(totals.inclusive);
    own_time[callers[path]] -= static_cast<double>(totals.inclusive);
    for (std::size_t i = 0; i < counters; ++i) {
      const auto count = static_cast<double>(run.profile.counters(path)[i]);
      own_counts[path * counters + i] += count;
      own_counts[callers[path] * counters + i] -= count;
    }
    for (const PathId each : {path, callers[path]}) gaps[each] += static_cast<double>(totals.visits);
  }
  const auto event_in = [&](PathId path) {
    const double events = std::max(gaps[path], 1.0);
    double rising = 0;
    for (std::size_t i = 0; i < counters; ++i)
      rising += std::clamp(
          own_counts[path * counters + i] / least_step_of(run.definitions.counters[i]) / events, 0.0, 1.0);
    return folded_event_bytes(std::max(own_time[path], 0.0) / events, rising);
  };
  for (PathId path = 1; path < tree.size(); ++path) {
    if (excluded[tree[path].region]) continue;
    by_region[tree[path].region].folded += kPathBytes + static_cast<double>(run.profile.totals(path).visits) *
                                                            (event_in(path) + event_in(callers[path]));
  }
}

}  // namespace

SizeEstimate estimate_sizes(const RunVisits& run, const std::vector<bool>& excluded) {
  const std::vector<RegionTotals> regions = totals_by_region(run.profile);
  const MpiHabits habits = habits_of(run, regions);
  const double counters = counter_bytes(run);
  SizeEstimate estimate{std::vector<Sizes>(excluded.size()), definition_sizes(run, regions, excluded)};
  std::vector<double> by_rank(run.definitions.processes.size());
  // Tracefold numbers only the regions that it meets, and Score-P all that it knows.
  const double event = kTimestamp + 1 + number_size(static_cast<double>(regions.size()) / 2 + 1) + counters;
  for (const RegionTotals& totals : regions) {
    if (excluded[totals.region] || totals.visits == 0) continue;
    const double visit = 2 * event + operation_bytes(run.definitions.regions[totals.region], totals, habits);
    estimate.by_region[totals.region].otf2 = visit * static_cast<double>(totals.visits);
    std::size_t rank = 0;
    for (const std::uint64_t visits : run.by_rank[totals.region])
      by_rank[rank++] += visit * static_cast<double>(visits);
  }
  add_folded_sizes(run, excluded, estimate.by_region);
  for (const Sizes& sizes : estimate.by_region)
    estimate.total = {estimate.total.otf2 + sizes.otf2, estimate.total.folded + sizes.folded};
  const auto largest = std::ranges::max_element(by_rank);
  estimate.largest_rank = static_cast<std::uint32_t>(largest - by_rank.begin());
  estimate.largest_rank_otf2 = *largest;
  return estimate;
}

}  // namespace tracefold
