// How a program scales, from runs of several sizes.
#pragma once

#include "analysis/scaling/factors.hpp"
#include "analysis/scaling/laws.hpp"
#include "analysis/scaling/repeats.hpp"

namespace tracefold::scaling {

/// One size of the job.
struct Point {
  Repeats repeats;
  Spread time;       ///< Of the net times.
  double scale = 1;  ///< Its workers over the baseline's.
  double ideal = 0;  ///< The time that perfect scaling would give.
  Factors factors;
  bool has_estimated_regions = false;

  [[nodiscard]] const RunSummary& run() const { return repeats.typical(); }
  [[nodiscard]] double efficiency_at(double seconds) const { return ideal / seconds; }
  /// In weak scaling, the scaled speedup: that of the work done in a second.
  [[nodiscard]] double speedup_at(double seconds) const { return scale * efficiency_at(seconds); }
  [[nodiscard]] double efficiency() const { return efficiency_at(time.median); }
  [[nodiscard]] double speedup() const { return speedup_at(time.median); }
};

struct RegionScaling {
  Region region;
  std::vector<double> seconds;  ///< By point, as region_times() gives them.
};

struct Study {
  bool is_weak = false;
  std::vector<Point> points;           ///< By rising scale. The first is the baseline.
  std::vector<Fit> fits;               ///< First the law for this kind of study. None for a single scale.
  std::vector<RegionScaling> regions;  ///< By falling loss at the last point.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;

  [[nodiscard]] const Point& baseline() const { return points.front(); }
  /// Whether the threads of a rank differ between the points, so that ranks do not tell their scale.
  [[nodiscard]] bool counts_threads() const;
  /// The ranks, or the threads if those are counted.
  [[nodiscard]] double processors(const Point& point) const;
  [[nodiscard]] double ideal_seconds(const RegionScaling& region, std::size_t point) const;
  [[nodiscard]] double lost_seconds(const RegionScaling& region, std::size_t point) const {
    return region.seconds[point] - ideal_seconds(region, point);
  }
  /// The first of `regions`, as far as they lose a thousandth of the last point's time.
  [[nodiscard]] std::span<const RegionScaling> worst_regions() const;
};

/// Each of `runs` is an experiment directory or one of its files. Throws if they are of unlike programs.
Study study_of(const std::vector<std::string>& runs, bool is_weak);

}  // namespace tracefold::scaling
