// A run's call tree with its values, summed and for each rank.
#pragma once

#include <string>
#include <vector>

#include "model/profile.hpp"

namespace tracefold::reporting {

/// A week on 15,000 threads has more nanoseconds than 64 bits hold.
__extension__ using Sum = unsigned __int128;
constexpr double seconds_of(Sum time) { return static_cast<double>(time) / 1e9; }

/// Nanoseconds, visits, the bytes of each Traffic::Kind, and then the run's counters.
using Metric = std::size_t;
inline constexpr Metric kTime = 0;
inline constexpr Metric kVisits = 1;
inline constexpr Metric kFirstBytes = 2;
inline constexpr Metric kFirstCounter = kFirstBytes + Traffic::kKinds;

/// "time", "visits", "bytes_sent", or a counter's name.
std::string metric_name(const Definitions& definitions, Metric metric);
/// Time and counters are measured with the callees, and visits and bytes without.
constexpr bool is_measured_inclusively(Metric metric) { return metric == kTime || metric >= kFirstCounter; }

enum class Scope : std::uint8_t { Exclusive, Inclusive };
enum class Certainty : std::uint8_t { Exact, Estimated, Unknown };

/// Indexed by PathId or by RegionId.
using Values = std::vector<Sum>;

class RunProfile {
 public:
  /// What is kept for each rank.
  enum class ByRank : std::uint8_t { Nothing, VisitsOfRegions, All };

  RunProfile() = default;
  RunProfile(const Definitions& definitions, ByRank kept);

  [[nodiscard]] const CallTree& tree() const { return sums_.tree(); }
  [[nodiscard]] std::size_t metric_count() const { return certainties_.size(); }
  /// By path, over all ranks and threads. Always exact.
  [[nodiscard]] Values total(Metric metric, Scope scope) const;
  /// By path, over the rank's threads. All 0 where the certainty is Unknown.
  [[nodiscard]] Values of_rank(std::uint32_t rank, Metric metric, Scope scope) const;
  [[nodiscard]] Certainty certainty_by_rank(Metric metric) const { return certainties_[metric]; }
  /// Sentences that say why some certainty is not Exact.
  [[nodiscard]] const std::vector<std::string>& doubts() const { return doubts_; }
  /// With VisitsOfRegions: by region, then rank, up to the last rank that has any.
  std::vector<std::vector<std::uint64_t>> take_visits_of_regions() { return std::move(visits_of_regions_); }
  /// The totals, and the shortest and longest visits. Throws if the time does not fit.
  [[nodiscard]] Profile narrowed() &&;

  // For readers. Values are in the scope that they are measured in.
  PathId child(PathId parent, RegionId region);
  void add_total(Metric metric, PathId path, std::uint64_t value);
  void add_extremes(PathId path, Nanoseconds shortest, Nanoseconds longest);
  /// Does not add to the total.
  void add_to_rank(std::uint32_t rank, Metric metric, PathId path, std::uint64_t value);
  /// Lowers the certainty of the metrics from `first` up to `end`.
  void doubt(Metric first, Metric end, Certainty certainty, const std::string& reason);

 private:
  [[nodiscard]] std::uint64_t measured(Metric metric, PathId path) const;
  void check_room();
  void add_visits(std::uint32_t rank, RegionId region, std::uint64_t visits);

  Profile sums_;  ///< Its times have wrapped.
  Values times_{0};
  ByRank kept_ = ByRank::Nothing;
  std::size_t ranks_ = 0;
  /// By metric, rank and path. Each list ends where only zeros would follow.
  std::vector<std::vector<std::vector<std::uint64_t>>> by_rank_;
  std::vector<std::vector<std::uint64_t>> visits_of_regions_;
  std::size_t visited_regions_ = 0;
  std::vector<Certainty> certainties_;
  std::vector<std::string> doubts_;
};

/// Turns values by path, as they are measured, into those of `scope`.
Values in_scope(const CallTree& tree, Metric metric, Scope scope, Values measured);

/// Adds up values by path into values by region. Inclusive ones count a recursion once.
class RegionAdder {
 public:
  explicit RegionAdder(const CallTree& tree);
  [[nodiscard]] Values by_region(const Values& by_path, Scope scope) const;
  /// Those in the tree, ascending.
  [[nodiscard]] const std::vector<RegionId>& regions() const { return regions_; }

 private:
  const CallTree& tree_;
  std::vector<RegionId> regions_;
  std::vector<bool> is_recursive_;  ///< By path: whether its region is open already.
};

}  // namespace tracefold::reporting
