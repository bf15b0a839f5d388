// Threads that wait for each other, have nothing to do, or spend their time in the runtime.
#include <fmt/format.h>

#include <map>

#include "analysis/events/mpi_time.hpp"
#include "analysis/explain/findings.hpp"
#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/text/units.hpp"
#include "analysis/waits/cast.hpp"

namespace tracefold::explain {
namespace {

using waits::WaitKind;

bool is_for_a_lock(WaitKind kind) { return kind == WaitKind::ForOpenMpLock || kind == WaitKind::ForMutex; }

bool is_users_code(const Evidence& evidence, PathId path) {
  return !is_mpi_time(evidence.definitions, evidence.outcome.tree, path) &&
         !waits::is_thread_runtime(evidence.words.region_of(path));
}

bool is_openmp_runtime(const Evidence& evidence, PathId path) {
  const Region& region = evidence.words.region_of(path);
  return region.paradigm == Paradigm::OpenMp && waits::is_thread_runtime(region);
}

/// A function that is called from several places is mended once, and so is a place that takes a lock.
struct Holdup {
  Contest<waits::Link> links;
  Contest<std::uint32_t> threads;
  double waiting = 0;
};

Finding on_uneven_threads(const Evidence& evidence, const Holdup& holdup) {
  const Wording& words = evidence.words;
  const waits::Link& link = holdup.links.winner();
  const Location& worst = evidence.definitions.locations[holdup.threads.winner()];
  const std::string who = holdup.threads.most() >= 0.6 * holdup.threads.total()
                              ? fmt::format("Thread {} of rank {} spends", worst.thread, worst.rank)
                              : "Some threads spend";
  const std::string source = words.source_of(link.cause);
  return {
      "thread_imbalance",
      fmt::format("{} longer than the others in {}. That causes {} of waiting, summed over threads, chiefly "
                  "in {}.",
                  who, words.code(link.cause), duration_text(holdup.waiting), words.call(link.waiting_call)),
      link.kind == WaitKind::AtThreadBarrier || link.kind == WaitKind::AtImplicitBarrier
          ? "Share the work out more evenly, as schedule(dynamic) does, or add nowait if nothing depends on "
            "it."
          : "Cut the work into smaller pieces, and start the longest first.",
      source.empty() ? words.source_of(link.waiting_call) : source, holdup.threads.total()};
}

Finding on_lock(const Evidence& evidence, const Holdup& holdup) {
  const Wording& words = evidence.words;
  const waits::Link& link = holdup.links.winner();
  return {"lock_contention",
          fmt::format("Threads wait for the lock in {}, chiefly while its holder is in {}. That causes {} of "
                      "waiting, summed over threads.",
                      words.call(link.waiting_call), words.code(link.cause), duration_text(holdup.waiting)),
          "Hold it for less of the work, give each thread its own data to be combined later, or use several "
          "locks.",
          words.source_of(link.waiting_call), holdup.threads.total()};
}

void find_holdups(const Evidence& evidence, std::vector<Finding>& findings) {
  std::map<RegionId, Holdup> uneven;
  std::map<std::uint64_t, Holdup> locks;
  for (std::uint32_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    for (const waits::Link& link : evidence.outcome.threads[location].links) {
      if (!waits::is_among_threads(link.kind) || link.cause == CallTree::kTop || cost_of(link) <= 0) continue;
      const bool is_lock = is_for_a_lock(link.kind);
      if (!is_lock && !is_users_code(evidence, link.cause)) continue;
      const RegionId waiting_in = evidence.outcome.tree[link.waiting_call.path].region;
      Holdup& holdup = is_lock ? locks[waits::joined_key(waiting_in, link.waiting_call.site)]
                               : uneven[evidence.outcome.tree[link.cause].region];
      holdup.links.add(mix_hash(link.waiting_call.key(), link.cause), link, cost_of(link));
      holdup.threads.add(location, location, cost_of(link));
      holdup.waiting += seconds_from(link.short_term + link.long_term);
    }
  }
  const double least = kLeastWaiting * evidence.whole;
  const auto report = [&](const auto& holdups, auto describe) {
    double total = 0;
    for (const auto& [key, holdup] : holdups) total += holdup.threads.total();
    if (total < least) return;
    for (const auto& [key, holdup] : holdups) findings.push_back(describe(evidence, holdup));
  };
  report(uneven, on_uneven_threads);
  report(locks, on_lock);
}

/// By region: the times of that metric, each divided by the threads of its rank's teams.
std::map<RegionId, Contest<PathId>> shared_out(const Evidence& evidence, waits::Metric wanted,
                                               bool (*counts)(const Evidence&, PathId)) {
  std::map<RegionId, Contest<PathId>> regions;
  double threads = 1;
  for (std::size_t location = 0; location < evidence.outcome.threads.size(); ++location) {
    const waits::ThreadResult& thread = evidence.outcome.threads[location];
    if (evidence.definitions.locations[location].thread == 0) threads = 1.0 + thread.figures.threads.workers;
    for (const auto& [metric, spot, value] : thread.cells) {
      if (metric == wanted && spot.path != CallTree::kTop && counts(evidence, spot.path))
        regions[evidence.outcome.tree[spot.path].region].add(spot.path, spot.path,
                                                             seconds_from(value) / threads);
    }
  }
  return regions;
}

double total_of(const std::map<RegionId, Contest<PathId>>& regions) {
  double total = 0;
  for (const auto& [region, paths] : regions) total += paths.total();
  return total;
}

void find_serial_code(const Evidence& evidence, std::vector<Finding>& findings) {
  const std::map regions = shared_out(evidence, waits::Metric::IdleThreads, is_users_code);
  if (total_of(regions) < kLeastWaiting * evidence.whole) return;
  for (const auto& [region, paths] : regions) {
    findings.push_back({"idle_threads",
                        fmt::format("The OpenMP workers have nothing to do while the first thread is in {}.",
                                    evidence.words.code(paths.winner())),
                        "Run that part in parallel too, or use more ranks with fewer threads each.",
                        evidence.words.source_of(paths.winner()), paths.total()});
  }
}

void find_runtime_overhead(const Evidence& evidence, std::vector<Finding>& findings) {
  constexpr double kLeastOverhead = 0.1;
  const std::map regions = shared_out(evidence, waits::Metric::Busy, is_openmp_runtime);
  const double total = total_of(regions);
  if (total < kLeastOverhead * evidence.whole) return;
  const PathId path = std::ranges::max_element(regions, {}, [](const auto& each) {
                        return each.second.total();
                      })->second.winner();
  findings.push_back(
      {"threading_overhead",
       fmt::format("Beside any waiting, threads spend {} of their time in the OpenMP runtime, chiefly in {}.",
                   percent_text(total / evidence.whole), evidence.words.code(path)),
       "Give each parallel region, chunk or task more work, and see that each thread has a core of its own.",
       evidence.words.source_of(path), total});
}

}  // namespace

void find_thread_faults(const Evidence& evidence, std::vector<Finding>& findings) {
  if (!evidence.efficiency.threads) return;
  find_holdups(evidence, findings);
  find_serial_code(evidence, findings);
  find_runtime_overhead(evidence, findings);
}

}  // namespace tracefold::explain
