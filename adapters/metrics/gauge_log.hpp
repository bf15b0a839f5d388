// The samples that one thread takes of a gauge, in bounded memory.
#pragma once

#include <algorithm>
#include <utility>

#include "model/metrics.hpp"

namespace tracefold::metrics {

class GaugeLog {
 public:
  /// Of more than `most_samples`, an even number, every second is kept, then every fourth, and so on.
  GaugeLog(MetricForm form, std::size_t most_samples)
      : gauge_{.form = std::move(form)}, most_{most_samples} {}

  void add(Gauge::Sample sample) {
    gauge_.count_in(sample.bits);
    if (most_ == 0 || seen_++ % stride_ != 0) return;
    if (samples_.size() == most_) {
      for (std::size_t i = 0; i < most_ / 2; ++i) samples_[i] = samples_[2 * i];
      samples_.resize(most_ / 2);
      told_ = (told_ + 1) / 2;
      stride_ *= 2;
    }
    if (!samples_.empty()) sample.time = std::max(sample.time, samples_.back().time);
    samples_.push_back(sample);
  }

  [[nodiscard]] Gauge whole() const { return from(0); }
  /// The same figures, with the samples since the call before.
  Gauge news() { return from(std::exchange(told_, samples_.size())); }

 private:
  [[nodiscard]] Gauge from(std::size_t first) const {
    Gauge gauge = gauge_;
    if (most_ > 0)
      gauge.series.push_back(
          {0, stride_, {samples_.begin() + static_cast<std::ptrdiff_t>(first), samples_.end()}});
    return gauge;
  }

  Gauge gauge_;
  std::size_t most_;
  std::vector<Gauge::Sample> samples_;
  std::uint64_t seen_ = 0;
  std::uint64_t stride_ = 1;
  std::size_t told_ = 0;
};

}  // namespace tracefold::metrics
