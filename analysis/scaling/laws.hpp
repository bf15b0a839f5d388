// Amdahl's and Gustafson's laws, fitted to speedups.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace tracefold::scaling {

/// Both are relative to the baseline.
struct Sample {
  double scale = 1;  ///< So many times the processors.
  double speedup = 1;
};

enum class Law : std::uint8_t { Amdahl, Gustafson };

struct Fit {
  /// A law that misses a speedup by more does not describe the runs.
  static constexpr double kMostMiss = 0.1;

  Law law = Law::Amdahl;
  double serial_fraction = 0;   ///< From 0 to 1, with the baseline taken for one processor.
  std::optional<double> error;  ///< Its standard error. One sample beside the baseline gives none.
  double worst_miss = 0;        ///< The largest difference from a sample's speedup, as a part of that.

  [[nodiscard]] double speedup_at(double scale) const;
  [[nodiscard]] bool holds() const { return worst_miss <= kMostMiss; }
  /// Amdahl's bound on the speedup. Nothing unless the law holds, and the fraction is above a known error.
  [[nodiscard]] std::optional<double> limit() const;
  /// That of the same curve with one processor for its baseline, if this one's has so many.
  [[nodiscard]] double serial_fraction_on_one(double processors) const;
};

/// Least squares of relative errors. Nothing unless a sample has a scale above 1.
std::optional<Fit> fit_of(Law law, std::span<const Sample> samples);

}  // namespace tracefold::scaling
