#include "analysis/scaling/laws.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tracefold::scaling {
namespace {

/// Each law is y = serial_fraction * x, scaled so that what is left over is a relative error.
struct Term {
  double x = 0;
  double y = 0;
};

Term term_of(Law law, Sample sample) {
  const auto [scale, speedup] = sample;
  if (law == Law::Amdahl) return {speedup * (1 - 1 / scale), 1 - speedup / scale};
  return {(scale - 1) / speedup, scale / speedup - 1};
}

}  // namespace

double Fit::speedup_at(double scale) const {
  return law == Law::Amdahl ? 1 / (serial_fraction + (1 - serial_fraction) / scale)
                            : scale - serial_fraction * (scale - 1);
}

std::optional<double> Fit::limit() const {
  constexpr double kRounding = 1e-9;
  if (law != Law::Amdahl || !holds() || !error || serial_fraction <= *error + kRounding) return std::nullopt;
  return 1 / serial_fraction;
}

double Fit::serial_fraction_on_one(double processors) const {
  const double weight = law == Law::Amdahl ? processors : 1 / processors;
  return serial_fraction / (serial_fraction + (1 - serial_fraction) * weight);
}

std::optional<Fit> fit_of(Law law, std::span<const Sample> samples) {
  std::vector<Term> terms;
  double xx = 0;
  double xy = 0;
  for (const Sample& sample : samples) {
    if (sample.scale <= 1) continue;
    const auto [x, y] = terms.emplace_back(term_of(law, sample));
    xx += x * x;
    xy += x * y;
  }
  if (terms.empty()) return std::nullopt;
  Fit fit{law, std::clamp(xy / xx, 0.0, 1.0)};
  double squares = 0;
  for (const auto [x, y] : terms) squares += std::pow(y - fit.serial_fraction * x, 2);
  if (terms.size() > 1) fit.error = std::sqrt(squares / static_cast<double>(terms.size() - 1) / xx);
  for (const auto [scale, speedup] : samples)
    fit.worst_miss = std::max(fit.worst_miss, std::abs(fit.speedup_at(scale) / speedup - 1));
  return fit;
}

}  // namespace tracefold::scaling
