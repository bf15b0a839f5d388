// Chooses, among all timestamps that keep to a bound, ones that are cheap to code.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "compression/timestamps/lattice.hpp"

namespace tracefold::timestamps {

/// The lattice of one series, and what its points are likely to cost.
class LatticeFit {
 public:
  /// Reorders `sample`, which is drawn from the `count` deltas of the series.
  LatticeFit(std::span<Nanoseconds> sample, std::size_t count, Nanoseconds bound);

  [[nodiscard]] LatticeCode code() const { return code_; }
  [[nodiscard]] const Lattice& lattice() const { return lattice_; }
  /// In eighths of a bit.
  [[nodiscard]] std::uint64_t cost(std::uint64_t index) const {
    return costs_[std::min<std::uint64_t>(index - first_priced_, costs_.size() - 1)];
  }

 private:
  void price(std::span<const Nanoseconds> sample, Nanoseconds median);

  Lattice lattice_;
  std::uint64_t first_priced_ = 0;
  std::array<std::uint8_t, 16> costs_{};  ///< Around the median; the last is for all other points.
  LatticeCode code_;
};

/// Replaces each delta by the index of a point on the lattice `fits[series[i]]`, so that no sum of them is
/// further than `bound` from the true sum. A delta of 0 stays 0. `headroom` is how far the time before the
/// first could rise and still keep to the bound; the same is returned for the last.
Nanoseconds fit_to_lattices(std::span<std::uint64_t> deltas, std::span<const std::uint32_t> series,
                            std::span<const LatticeFit> fits, Nanoseconds bound, Nanoseconds headroom);

}  // namespace tracefold::timestamps
