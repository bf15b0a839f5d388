#pragma once

#include <cstdint>

#include "model/event.hpp"

namespace tracefold::timestamps {

/// A larger bound is kept as this one, 18 minutes, so that nothing overflows.
inline constexpr Nanoseconds kLargestBound = Nanoseconds{1} << 40U;

/// A lattice as a block names it.
struct LatticeCode {
  static constexpr unsigned kFinenessBits = 2;
  static constexpr unsigned kBaseBits = 6;
  static constexpr unsigned kBases = 1U << kBaseBits;

  std::uint8_t fineness = 0;  ///< The stride is 2, 1.75, 1.5 or 1 times the bound.
  std::uint8_t base = 0;      ///< The base is (1 - base / 64)² times the stride.
  bool operator==(const LatticeCode&) const = default;
};

/// The deltas that a series can have under a bound: 0, base, base + stride, base + 2 × stride, and so on.
/// Whatever the error so far, one of them keeps to the bound.
struct Lattice {
  Nanoseconds stride = 1;
  Nanoseconds base = 1;

  Lattice() = default;
  Lattice(LatticeCode code, Nanoseconds bound)
      : stride{2 * bound + 1 - bound * ((1U << code.fineness) / 2) / 4} {
    const Nanoseconds root = LatticeCode::kBases - code.base;
    base = stride * root * root >> (2 * LatticeCode::kBaseBits);
  }

  [[nodiscard]] Nanoseconds at(std::uint64_t index) const {
    return index == 0 ? 0 : base + (index - 1) * stride;
  }
  /// The index of the last point that is not above `delta`.
  [[nodiscard]] std::uint64_t floor(Nanoseconds delta) const { return (delta + stride - base) / stride; }
};

}  // namespace tracefold::timestamps
