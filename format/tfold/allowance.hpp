// A few bytes can stand for lists of any length, so a reader keeps count of what it unfolds.
#pragma once

#include <functional>

#include "compression/limits.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::tfold {

/// Bytes of memory. What is freed again is not given back, so this bounds the time too.
class Allowance {
 public:
  explicit Allowance(std::uint64_t stored_bytes, std::uint64_t for_free = limits::kUnfoldedForFree)
      : most_{for_free + limits::kUnfoldedPerByte * stored_bytes} {}

  /// Call it before taking the memory.
  void spend(std::uint64_t count, std::uint64_t bytes_each = 1) {
    spent_ = limits::add(spent_, count, bytes_each, most_, "the memory that a section unfolds to");
  }

  /// For writers: appends zeros to `packet` until `read` gets by with what they add to this allowance.
  /// `ceiling` is known to be enough, and mostly spares the reading.
  void pad(Bytes& packet, double ceiling, const std::function<void(Allowance&)>& read) const;

 private:
  std::uint64_t most_;
  std::uint64_t spent_ = 0;
};

}  // namespace tracefold::tfold
