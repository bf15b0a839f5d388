// Between the ticks of another tool's clock and the model's nanoseconds.
#pragma once

#include <bit>

#include "model/event.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::otf2 {

inline constexpr std::uint64_t kNanosecondsPerSecond = 1'000'000'000;

/// Fine ticks are held in memory. A run that has more keeps its times only to the nanosecond.
inline constexpr std::size_t kMostFineTickBytes = std::size_t{16} << 20U;

struct TickRate {
  __extension__ using Wide = unsigned __int128;

  std::uint64_t per_second = kNanosecondsPerSecond;

  [[nodiscard]] Nanoseconds to_nanoseconds(std::uint64_t ticks) const {
    if (per_second == kNanosecondsPerSecond) return ticks;
    return static_cast<Nanoseconds>(Wide{ticks} * kNanosecondsPerSecond / per_second);
  }

  /// The first tick that is not before `time`. Up to 1 GHz, this undoes to_nanoseconds().
  [[nodiscard]] std::uint64_t to_ticks(Nanoseconds time) const {
    if (per_second == kNanosecondsPerSecond) return time;
    return static_cast<std::uint64_t>((Wide{time} * per_second + kNanosecondsPerSecond - 1) /
                                      kNanosecondsPerSecond);
  }
};

/// Packs what nanoseconds lose of a faster clock, in as few bits an event as its rate allows.
class FineTicks {
 public:
  explicit FineTicks(TickRate rate)
      : bits_{static_cast<unsigned>(std::bit_width((rate.per_second - 1) / kNanosecondsPerSecond))} {}

  void append(Bytes& packed, std::uint64_t ticks) {
    for (unsigned bit = 0; bit < bits_; ++bit, ++position_) {
      if (position_ % 8 == 0) packed.push_back(0);
      packed.back() |= static_cast<std::uint8_t>((ticks >> bit & 1U) << position_ % 8);
    }
  }

  /// 0 beyond the end.
  std::uint64_t next(ByteSpan packed) {
    std::uint64_t ticks = 0;
    for (unsigned bit = 0; bit < bits_ && position_ / 8 < packed.size(); ++bit, ++position_)
      ticks |= (std::uint64_t{packed[position_ / 8]} >> position_ % 8 & 1U) << bit;
    return ticks;
  }

 private:
  unsigned bits_;
  std::uint64_t position_ = 0;
};

}  // namespace tracefold::otf2
