// What changed from run A to run B, by call path.
#pragma once

#include "analysis/compare/paired_paths.hpp"

namespace tracefold::comparing {

/// A metric that both runs have. Values are by shared path, summed over ranks and threads.
struct Measure {
  std::string name;
  Pair<reporting::Metric> metric{};
  double parts = 1;  ///< How many of its values make a second, a byte, or whatever it counts.
  Pair<reporting::Values> exclusive;
  Pair<reporting::Values> inclusive;

  [[nodiscard]] bool is_time() const { return metric[0] == reporting::kTime; }
  [[nodiscard]] bool is_counter() const { return metric[0] >= reporting::kFirstCounter; }
  [[nodiscard]] double in_units(reporting::Sum value) const { return static_cast<double>(value) / parts; }
};

enum class Presence : std::uint8_t { Both, Added, Removed };

class Comparison {
 public:
  Comparison(MeasuredRun a, MeasuredRun b);

  [[nodiscard]] const MeasuredRun& run(std::size_t side) const { return runs_[side]; }
  [[nodiscard]] const RunSummary& summary(std::size_t side) const { return runs_[side].summary; }
  [[nodiscard]] bool is_complete() const { return summary(0).complete && summary(1).complete; }
  [[nodiscard]] const RegionKeys& keys() const { return keys_; }
  /// Sentences on what the figures have to be read with.
  [[nodiscard]] std::vector<std::string> notes() const;

  /// In the order of reporting::Metric, with the counters last.
  [[nodiscard]] const std::vector<Measure>& measures() const { return measures_; }
  [[nodiscard]] const Measure& time() const { return measures_[reporting::kTime]; }
  /// In any letter case. Throws, and lists them, if there is none of that name.
  [[nodiscard]] const Measure& measure(const std::string& name) const;
  /// The net time, or a sum without MPI_Init and MPI_Finalize.
  [[nodiscard]] Pair<double> whole(const Measure& measure) const;

  [[nodiscard]] const CallTree& tree() const { return paired_.tree; }
  [[nodiscard]] const Region& region_at(PathId path) const { return keys_.region(tree()[path].region); }
  [[nodiscard]] Presence presence(PathId path) const;
  [[nodiscard]] bool is_start_or_end(PathId path) const { return is_start_or_end_[path]; }
  /// From below the program. Of over `most`, the innermost after "...".
  [[nodiscard]] std::vector<std::string> names_of(PathId path, std::size_t most) const;
  /// A time is the mean of the ranks, so that it can be held against the run's. All else is their sum.
  [[nodiscard]] Pair<double> values(const Measure& measure, PathId path,
                                    reporting::Scope scope = reporting::Scope::Exclusive) const;
  /// The exclusive seconds of the rank that has most. Nothing unless the file has them exactly.
  [[nodiscard]] std::optional<double> slowest(std::size_t side, PathId path) const;
  /// All paths, by the falling size of their change.
  [[nodiscard]] std::vector<PathId> ranked_by(const Measure& measure) const;

 private:
  void add_measure(const std::string& name, Pair<reporting::Metric> metric, double parts);
  [[nodiscard]] reporting::Values by_shared_path(std::size_t side, reporting::Metric metric,
                                                 const reporting::Values& own) const;

  Pair<MeasuredRun> runs_;
  RegionKeys keys_;
  PairedPaths paired_;
  std::vector<Measure> measures_;
  std::vector<std::string> unshared_counters_;
  Pair<std::vector<bool>> has_;
  Pair<reporting::Values> slowest_;
  std::vector<bool> is_start_or_end_;
};

constexpr double change_of(Pair<double> values) { return values[1] - values[0]; }
/// Nothing if A has 0.
constexpr std::optional<double> relative_change_of(Pair<double> values) {
  return values[0] > 0 ? std::optional{change_of(values) / values[0]} : std::nullopt;
}

}  // namespace tracefold::comparing
