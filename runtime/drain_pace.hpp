#pragma once

#include <algorithm>

#include "model/event.hpp"

namespace tracefold {

/// Says how far a thread's buffer may fill. An event on a new call path costs a hundred times as much as one
/// in a tight loop, so the same number of them would make drains either long or needlessly frequent.
class DrainPace {
 public:
  explicit DrainPace(std::size_t most_words) : most_words_{most_words} {}

  [[nodiscard]] std::size_t words() const { return words_; }
  void learn(Nanoseconds drain) {
    if (drain < kAim / 2) words_ = std::min(2 * words_, most_words_);
    if (drain > kAim) words_ = std::max(words_ * kAim / drain, kFewestWords);
  }

 private:
  static constexpr Nanoseconds kAim = 200'000;
  static constexpr std::size_t kFewestWords = 512;

  std::size_t most_words_;
  std::size_t words_ = 2048;
};

}  // namespace tracefold
