#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/scaling/chart.hpp"
#include "analysis/scaling/output.hpp"

namespace tracefold::scaling {
namespace {

using Style = Series::Style;

/// `value_at` gives the value of a point, or nothing; its x is filled in.
template <class ValueAt>
Series over_points(const Study& study, std::string name, Style style, ValueAt value_at) {
  Series series{std::move(name), style};
  for (const Point& point : study.points) {
    std::optional<Series::Value> value = value_at(point);
    if (!value) continue;
    value->x = study.processors(point);
    series.values.push_back(*value);
  }
  return series;
}

Chart time_chart(const Study& study) {
  const auto measured = [](const Point& point) {
    return Series::Value{.y = point.time.median, .low = point.time.min, .high = point.time.max};
  };
  const auto ideal = [](const Point& point) { return Series::Value{.y = point.ideal}; };
  return {.title = "Time in seconds",
          .is_logarithmic = !study.is_weak,
          .series = {over_points(study, "median, min and max", Style::Measured, measured),
                     over_points(study, "ideal", Style::Ideal, ideal)}};
}

Chart speedup_chart(const Study& study) {
  constexpr int kSteps = 40;
  const auto measured = [](const Point& point) {
    return Series::Value{.y = point.speedup(),
                         .low = point.speedup_at(point.time.max),
                         .high = point.speedup_at(point.time.min)};
  };
  Chart chart{.title = study.is_weak ? "Scaled speedup" : "Speedup",
              .is_logarithmic = true,
              .series = {over_points(study, "median, min and max", Style::Measured, measured)}};
  for (const Fit& fit : study.fits) {
    const std::string outcome =
        fit.holds() ? percent_or_dash(fit.serial_fraction) + " serial" : "does not fit";
    Series& curve =
        chart.series.emplace_back(Series{fmt::format("{}: {}", name_of(fit.law), outcome), Style::Fitted});
    for (int step = 0; step <= kSteps; ++step) {
      const double scale = std::pow(study.points.back().scale, static_cast<double>(step) / kSteps);
      curve.values.push_back({scale * study.processors(study.baseline()), fit.speedup_at(scale)});
    }
  }
  chart.series.push_back(over_points(study, "ideal", Style::Ideal,
                                     [](const Point& point) { return Series::Value{.y = point.scale}; }));
  return chart;
}

Chart efficiency_chart(const Study& study) {
  const auto measured = [](const Point& point) { return Series::Value{.y = 100 * point.efficiency()}; };
  Chart chart{.title = "Efficiency and POP factors, in percent",
              .series = {over_points(study, "efficiency", Style::Measured, measured)}};
  const bool splits_communication = std::ranges::all_of(
      study.points, [](const Point& point) { return point.factors.transfer.has_value(); });
  for (const FactorName& name : kFactorNames) {
    const bool is_shown = name.factor == &Factors::load_balance || name.factor == &Factors::threads ||
                          name.factor == &Factors::computation ||
                          (splits_communication ? name.depth == 3 : name.factor == &Factors::communication);
    Series series = over_points(study, std::string{name.title}, Style::Measured, [&name](const Point& point) {
      const std::optional<double> factor = point.factors.*name.factor;
      return factor ? std::optional{Series::Value{.y = 100 * *factor}} : std::nullopt;
    });
    if (is_shown && !series.values.empty()) chart.series.push_back(std::move(series));
  }
  return chart;
}

Chart region_chart(const Study& study) {
  constexpr std::size_t kMostRegions = 6;
  Chart chart{.title = "The worst regions: seconds above the ideal", .if_empty = "No region loses time."};
  const std::span<const RegionScaling> worst = study.worst_regions();
  for (const RegionScaling& region : worst.first(std::min(worst.size(), kMostRegions))) {
    chart.series.push_back(over_points(study, region.region.name, Style::Measured, [&](const Point& point) {
      const auto index = static_cast<std::size_t>(&point - study.points.data());
      return Series::Value{.y = std::max(study.lost_seconds(region, index), 0.0)};
    }));
  }
  return chart;
}

}  // namespace

std::string plots_of(const Study& study) {
  constexpr std::size_t kMostWarnings = 3;
  std::vector<Chart> charts{time_chart(study), speedup_chart(study), efficiency_chart(study),
                            region_chart(study)};
  for (Chart& chart : charts) chart.x_title = study.counts_threads() ? "threads of all ranks" : "ranks";
  std::vector<std::string> heading = sentences_on(study);
  heading.resize(2);
  for (const std::string& warning :
       std::span{study.warnings}.first(std::min(study.warnings.size(), kMostWarnings)))
    heading.push_back("warning: " + warning);
  if (study.warnings.size() > kMostWarnings) heading.emplace_back("The text has more warnings.");
  return svg_of(heading, charts);
}

}  // namespace tracefold::scaling
