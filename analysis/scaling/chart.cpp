#include "analysis/scaling/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "format/xml_text.hpp"

namespace tracefold::scaling {
namespace {

// In pixels, within one chart.
constexpr double kChartWidth = 500;
constexpr double kChartHeight = 390;
constexpr double kLeft = 64;
constexpr double kRight = 476;
constexpr double kTop = 36;
constexpr double kBottom = 276;
constexpr double kLineHeight = 18;

/// They stay apart for the colour-blind.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

/// Cut to that many bytes, between characters.
std::string shortened(const std::string& text, std::size_t most) {
  std::string result = valid_utf8(printable(text));
  if (result.size() <= most) return result;
  while ((static_cast<unsigned char>(result[most]) & 0xc0U) == 0x80) --most;
  return result.substr(0, most) + "...";
}

std::string text_at(double x, double y, std::string_view text, std::string_view attributes = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, xml_text(text));
}

std::string line_between(double x1, double y1, double x2, double y2, std::string_view attributes) {
  return fmt::format("<line x1='{:.1f}' y1='{:.1f}' x2='{:.1f}' y2='{:.1f}' {}/>\n", x1, y1, x2, y2,
                     attributes);
}

class ChartPainter {
 public:
  explicit ChartPainter(const Chart& chart) : chart_{chart} {}

  std::string paint() && {
    svg_ = text_at(kLeft, kTop - 14, chart_.title, "font-weight='bold' font-size='14'");
    double least = HUGE_VAL;
    double most = 0;
    for (const Series& series : chart_.series) {
      for (const Series::Value& value : series.values) {
        least = std::min(least, value.low);
        most = std::max(most, value.high);
        if (series.style == Series::Style::Measured) xs_.insert(value.x);
      }
    }
    if (xs_.empty()) return svg_ + text_at(kLeft, kTop + kLineHeight, chart_.if_empty);
    ticks_ = ticks_for(least, most, chart_.is_logarithmic);
    paint_axes();
    // The first is on top.
    for (std::size_t index = chart_.series.size(); index-- > 0;) paint_series(index);
    return std::move(svg_);
  }

 private:
  [[nodiscard]] double x_of(double x) const {
    constexpr double kInset = 14;
    if (xs_.size() == 1) return (kLeft + kRight) / 2;
    const double part = std::log(x / *xs_.begin()) / std::log(*xs_.rbegin() / *xs_.begin());
    return std::lerp(kLeft + kInset, kRight - kInset, part);
  }

  [[nodiscard]] double y_of(double y) const {
    return std::lerp(kBottom, kTop,
                     chart_.is_logarithmic
                         ? std::log(y / ticks_.front()) / std::log(ticks_.back() / ticks_.front())
                         : y / ticks_.back());
  }

  void paint_axes() {
    constexpr std::string_view kGrid = "stroke='#e4e4e4'";
    constexpr double kDigitWidth = 7.5;
    for (const double tick : ticks_) {
      svg_ += line_between(kLeft, y_of(tick), kRight, y_of(tick), kGrid);
      svg_ += text_at(kLeft - 6, y_of(tick) + 4, fmt::format("{:g}", tick), "text-anchor='end'");
    }
    double taken = 0;
    for (const double x : xs_) {
      const std::string label = fmt::format("{:.0f}", x);
      const double half = kDigitWidth * static_cast<double>(label.size() + 1) / 2;
      if (x_of(x) - half < taken) continue;
      taken = x_of(x) + half;
      svg_ += line_between(x_of(x), kTop, x_of(x), kBottom, kGrid);
      svg_ += text_at(x_of(x), kBottom + 16, label, "text-anchor='middle'");
    }
    svg_ += fmt::format("<path d='M{},{}V{}H{}' fill='none' stroke='#555'/>\n", kLeft, kTop, kBottom, kRight);
    svg_ += text_at((kLeft + kRight) / 2, kBottom + 33, chart_.x_title, "text-anchor='middle'");
  }

  void paint_series(std::size_t index) {
    const Series& series = chart_.series[index];
    const bool is_measured = series.style == Series::Style::Measured;
    const bool is_ideal = series.style == Series::Style::Ideal;
    const char* const colour = is_ideal ? "#777" : kColours[index % kColours.size()];
    const std::string stroke =
        fmt::format("stroke='{}' stroke-width='{}' stroke-dasharray='{}'", colour, is_measured ? 2 : 1.5,
                    is_measured ? "none" : (is_ideal ? "2 3" : "7 4"));
    std::string points;
    for (const Series::Value& value : series.values)
      points += fmt::format("{:.1f},{:.1f} ", x_of(value.x), y_of(value.y));
    svg_ += fmt::format("<polyline points='{}' fill='none' {}/>\n", points, stroke);
    for (const Series::Value& value :
         is_measured ? std::span{series.values} : std::span<const Series::Value>{}) {
      const double x = x_of(value.x);
      if (value.high > value.low) {
        svg_ += fmt::format("<path d='M{:.1f},{:.1f}h8h-4V{:.1f}h-4h8' fill='none' stroke='{}'/>\n", x - 4,
                            y_of(value.low), y_of(value.high), colour);
      }
      svg_ += fmt::format(
          "<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'><title>{}: {:.4g} on {:.0f}</title></circle>\n", x,
          y_of(value.y), colour, xml_text(printable(series.name)), value.y, value.x);
    }
    // The legend has two columns.
    constexpr std::size_t kMostLetters = 24;
    const std::size_t row = index / 2;
    const double x = index % 2 == 0 ? kLeft : (kLeft + kRight) / 2;
    const double y = kBottom + 54 + kLineHeight * static_cast<double>(row);
    svg_ += line_between(x, y - 4, x + 20, y - 4, stroke) +
            text_at(x + 26, y, shortened(series.name, kMostLetters));
  }

  const Chart& chart_;
  std::set<double> xs_;
  std::vector<double> ticks_;
  std::string svg_;
};

}  // namespace

std::vector<double> ticks_for(double least, double most, bool is_logarithmic) {
  // A value that is a tick but for rounding needs no further one.
  constexpr double kRounding = 1 + 1e-9;
  constexpr double kMostSteps = 6;
  const auto decade_of = [](double value) { return std::pow(10, std::floor(std::log10(value))); };
  std::vector<double> ticks;
  if (is_logarithmic) {
    const std::vector<double> steps = most > 1000 * least ? std::vector{1.0} : std::vector{1.0, 2.0, 5.0};
    for (double decade = decade_of(least);; decade *= 10) {
      for (const double step : steps) {
        if (step * decade <= least * kRounding) ticks.clear();
        ticks.push_back(step * decade);
        if (ticks.size() > 1 && ticks.back() * kRounding >= most) return ticks;
      }
    }
  }
  if (most <= 0) return {0, 1};
  double step = decade_of(most / kMostSteps);
  for (const double factor : {2.0, 2.5, 2.0}) step *= step * kMostSteps < most ? factor : 1;
  while (ticks.empty() || ticks.back() * kRounding < most)
    ticks.push_back(step * static_cast<double>(ticks.size()));
  return ticks;
}

std::string svg_of(std::span<const std::string> heading, std::span<const Chart> charts) {
  constexpr std::size_t kMostLetters = 135;
  std::string body;
  double y = 6;
  for (const std::string& line : heading)
    body += text_at(kLeft, y += kLineHeight, shortened(line, kMostLetters),
                    &line == heading.data() ? "font-size='15'" : "");
  y += 8 - kChartHeight;
  for (std::size_t index = 0; index < charts.size(); ++index) {
    if (index % 2 == 0) y += kChartHeight;
    body += fmt::format("<g transform='translate({},{})'>\n{}</g>\n", index % 2 == 0 ? 0 : kChartWidth, y,
                        ChartPainter{charts[index]}.paint());
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12' fill='#222'>\n<rect width='{0}' height='{1}' "
      "fill='#fff'/>\n{2}</svg>\n",
      2 * kChartWidth, y + kChartHeight, body);
}

}  // namespace tracefold::scaling
