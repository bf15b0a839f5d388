#include "analysis/report/run_profile.hpp"

#include <algorithm>
#include <bit>

#include "analysis/files/headroom.hpp"
#include "compression/limits.hpp"

namespace tracefold::reporting {
namespace {

/// Ranks times paths times metrics, at 8 bytes each.
constexpr double kMostValuesByRank = 0x1p27;
/// Time, visits, and the bytes sent and received. Few programs have the other bytes.
constexpr std::size_t kUsualMetrics = 4;

}  // namespace

std::string metric_name(const Definitions& definitions, Metric metric) {
  if (metric >= kFirstCounter) return definitions.counters[metric - kFirstCounter];
  if (metric >= kFirstBytes) return std::string{Traffic::kNames[metric - kFirstBytes]};
  return metric == kTime ? "time" : "visits";
}

RunProfile::RunProfile(const Definitions& definitions, ByRank kept)
    : sums_{definitions.counters.size()},
      kept_{kept},
      ranks_{definitions.processes.size()},
      by_rank_(kFirstCounter + definitions.counters.size()),
      certainties_(by_rank_.size(), kept == ByRank::All ? Certainty::Exact : Certainty::Unknown) {
  if (kept == ByRank::VisitsOfRegions) visits_of_regions_.resize(definitions.regions.size());
}

std::uint64_t RunProfile::measured(Metric metric, PathId path) const {
  if (metric >= kFirstCounter) return sums_.counters(path)[metric - kFirstCounter];
  const PathTotals& totals = sums_.totals(path);
  return metric == kVisits ? totals.visits : totals.traffic.bytes[metric - kFirstBytes];
}

Values RunProfile::total(Metric metric, Scope scope) const {
  if (metric == kTime) return in_scope(tree(), metric, scope, times_);
  Values values(tree().size());
  for (PathId path = 1; path < values.size(); ++path) values[path] = measured(metric, path);
  return in_scope(tree(), metric, scope, std::move(values));
}

Values RunProfile::of_rank(std::uint32_t rank, Metric metric, Scope scope) const {
  Values values(tree().size());
  if (by_rank_[metric].empty()) return values;
  std::ranges::copy(by_rank_[metric][rank], values.begin());
  return in_scope(tree(), metric, scope, std::move(values));
}

Profile RunProfile::narrowed() && {
  Nanoseconds all_time = 0;
  for (const Sum time : total(kTime, Scope::Exclusive))
    all_time = limits::add_time(all_time, static_cast<Nanoseconds>(std::min<Sum>(time, UINT64_MAX)));
  return std::move(sums_);
}

PathId RunProfile::child(PathId parent, RegionId region) {
  const PathId path = sums_.child(parent, region);
  if (path == times_.size()) {
    times_.emplace_back();
    check_room();
  }
  return path;
}

void RunProfile::check_room() {
  const double cells = static_cast<double>(times_.size()) * static_cast<double>(ranks_);
  if (kept_ != ByRank::All ||
      cells * static_cast<double>(kUsualMetrics + sums_.counter_count()) <= kMostValuesByRank)
    return;
  kept_ = ByRank::Nothing;
  doubts_.clear();
  doubt(0, metric_count(), Certainty::Unknown,
        "There are no figures by rank, since those of all call paths would take over 1 GiB of memory.");
}

void RunProfile::add_total(Metric metric, PathId path, std::uint64_t value) {
  PathTotals& totals = sums_.totals(path);
  if (metric == kTime) {
    times_[path] += value;
    totals.inclusive += value;
  } else if (metric == kVisits) {
    totals.visits += value;
  } else if (metric < kFirstCounter) {
    totals.traffic.bytes[metric - kFirstBytes] += value;
  } else {
    sums_.counters(path)[metric - kFirstCounter] += value;
  }
}

void RunProfile::add_extremes(PathId path, Nanoseconds shortest, Nanoseconds longest) {
  sums_.totals(path).add({.shortest = shortest, .longest = longest});
}

void RunProfile::add_visits(std::uint32_t rank, RegionId region, std::uint64_t visits) {
  std::vector<std::uint64_t>& own = visits_of_regions_[region];
  if (own.empty() && std::has_single_bit(++visited_regions_))
    require_memory(2 * static_cast<double>(visited_regions_ * ranks_) * sizeof(std::uint64_t),
                   "the visits of each rank");
  if (rank >= own.size()) own.resize(std::size_t{rank} + 1);
  own[rank] += visits;
}

void RunProfile::add_to_rank(std::uint32_t rank, Metric metric, PathId path, std::uint64_t value) {
  if (value == 0 || path == CallTree::kTop) return;
  if (kept_ == ByRank::VisitsOfRegions && metric == kVisits) add_visits(rank, tree()[path].region, value);
  if (certainties_[metric] == Certainty::Unknown) return;
  by_rank_[metric].resize(ranks_);
  std::vector<std::uint64_t>& own = by_rank_[metric][rank];
  if (path >= own.size()) own.resize(tree().size());
  if (__builtin_add_overflow(own[path], value, &own[path]) && metric == kTime) {
    doubt(kTime, kTime + 1, Certainty::Unknown,
          "There are no times by rank, since the threads of one add up to more than 584 years.");
  }
}

void RunProfile::doubt(Metric first, Metric end, Certainty certainty, const std::string& reason) {
  bool is_news = false;
  for (Metric metric = first; metric < end; ++metric) {
    if (certainties_[metric] >= certainty) continue;
    is_news = true;
    certainties_[metric] = certainty;
    if (certainty == Certainty::Unknown) by_rank_[metric].clear();
  }
  if (is_news) doubts_.push_back(reason);
}

Values in_scope(const CallTree& tree, Metric metric, Scope scope, Values measured) {
  if (is_measured_inclusively(metric) == (scope == Scope::Inclusive)) return measured;
  if (scope == Scope::Inclusive) {
    for (auto path = static_cast<PathId>(measured.size()); path-- > 1;)
      measured[tree[path].parent] += measured[path];
  } else {
    // A path still has its inclusive value when its turn comes, since its children come after it.
    for (PathId path = 1; path < measured.size(); ++path) {
      Sum& caller = measured[tree[path].parent];
      caller -= std::min(caller, measured[path]);
    }
  }
  measured[CallTree::kTop] = 0;
  return measured;
}

RegionAdder::RegionAdder(const CallTree& tree) : tree_{tree}, is_recursive_(tree.size()) {
  for (PathId path = 1; path < tree.size(); ++path) regions_.push_back(tree[path].region);
  std::ranges::sort(regions_);
  regions_.erase(std::unique(regions_.begin(), regions_.end()), regions_.end());
  regions_.shrink_to_fit();
  std::vector<std::uint32_t> times_open(regions_.empty() ? 0 : std::size_t{regions_.back()} + 1);
  std::vector<RegionId> stack;
  for (const auto [path, depth] : tree.preorder()) {
    for (; stack.size() > depth; stack.pop_back()) --times_open[stack.back()];
    is_recursive_[path] = times_open[stack.emplace_back(tree[path].region)]++ > 0;
  }
}

Values RegionAdder::by_region(const Values& by_path, Scope scope) const {
  Values sums(regions_.empty() ? 0 : std::size_t{regions_.back()} + 1);
  for (PathId path = 1; path < by_path.size(); ++path) {
    if (scope == Scope::Exclusive || !is_recursive_[path]) sums[tree_[path].region] += by_path[path];
  }
  return sums;
}

}  // namespace tracefold::reporting
