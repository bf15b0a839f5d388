#include "replay/predict/latency_tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tracefold::predict {
namespace {

/// The delay of a run by added latency is close to convex, and mostly straight over long stretches.
class DelayCurve {
 public:
  DelayCurve(double time, const std::function<double(double)>& time_with)
      : time_{time}, time_with_{time_with} {}

  double measure(double latency) { return delays_[latency] = time_with_(latency) - time_; }

  std::optional<double> latency_for(double wanted) {
    constexpr int kMostTries = 24;
    constexpr double kCloseEnough = 0.01;
    constexpr double kLongestJump = 64;
    double guess = 0;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const auto above =
          std::ranges::find_if(delays_, [wanted](const auto& point) { return point.second >= wanted; });
      const auto below = std::prev(above);
      if (above == delays_.end()) {
        if (below->first >= time_) return std::nullopt;
        guess = std::min({on_line(*std::prev(below), *below, wanted), kLongestJump * below->first, time_});
      } else {
        guess = on_line(*below, *above, wanted);
        const double off = std::min(above->second - wanted, wanted - below->second);
        if (off <= kCloseEnough * wanted || above->first - below->first <= kCloseEnough * guess ||
            is_straight(below, above, wanted))
          return guess;
        // Past a bend, the line through two later points is the better guide. Halving is the safest.
        if (const auto later = std::next(above); tries % 2 == 0 && later != delays_.end()) {
          const double other = on_line(*above, *later, wanted);
          if (other > guess && other < above->first) guess = other;
        } else if (tries > 2) {
          guess = (below->first + above->first) / 2;
        }
      }
      if (std::abs(measure(guess) - wanted) <= kCloseEnough * wanted && above == delays_.end())
        return guess * wanted / delays_[guess];
    }
    return guess;
  }

 private:
  using Delays = std::map<double, double>;

  static double on_line(const Delays::value_type& one, const Delays::value_type& other, double delay) {
    const double slope = (other.second - one.second) / (other.first - one.first);
    return slope > 0 ? other.first + (delay - other.second) / slope : HUGE_VAL;
  }

  /// A convex curve with three points on a line is that line between them.
  [[nodiscard]] bool is_straight(Delays::const_iterator below, Delays::const_iterator above,
                                 double wanted) const {
    constexpr double kAgreement = 0.01;
    const double guess = on_line(*below, *above, wanted);
    const auto agrees = [&](Delays::const_iterator one) {
      return std::abs(on_line(*one, *std::next(one), wanted) - guess) <= kAgreement * guess;
    };
    return (below != delays_.begin() && agrees(std::prev(below))) ||
           (std::next(above) != delays_.end() && agrees(above));
  }

  double time_;
  const std::function<double(double)>& time_with_;
  Delays delays_{{0, 0}};
};

}  // namespace

std::vector<std::optional<double>> latencies_that_cost(std::span<const double> slowdowns, double time,
                                                       double crossings,
                                                       const std::function<double(double)>& time_with) {
  std::vector<std::optional<double>> latencies(slowdowns.size());
  if (time <= 0 || crossings <= 0) return latencies;
  DelayCurve curve{time, time_with};
  curve.measure(slowdowns.back() * time / crossings);
  for (std::size_t index = slowdowns.size(); index-- > 0;)
    latencies[index] = curve.latency_for(slowdowns[index] * time);
  return latencies;
}

}  // namespace tracefold::predict
