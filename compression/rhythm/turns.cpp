#include "compression/rhythm/turns.hpp"

#include <algorithm>
#include <cmath>

namespace tracefold {

Turns::Turns(std::span<const Share> lasting, std::uint64_t rounds, double start) : hand_{start} {
  // With a turn in this many blocks, most of a difference shows in one block, and little of it in four.
  constexpr double kBlocksPerTurn = 4.13;
  std::uint64_t given = 0;
  for (std::size_t scale = 0; scale <= lasting.size(); ++scale) {
    const double beyond = scale < lasting.size() ? lasting[scale].value() : 0;
    const std::uint64_t end =
        std::max(given, rounds - static_cast<std::uint64_t>(beyond * static_cast<double>(rounds)));
    const auto length = static_cast<double>(end - given);
    const double period = std::ldexp(kBlocksPerTurn, static_cast<int>(RoundSeries::block_bits(scale)));
    // Whole turns, so that each rank has its share of every part. The last scale stands for all longer ones.
    const double turns = scale + 1 == RoundSeries::kScales ? 1 : std::max(1.0, std::round(length / period));
    if (length < 2 && scale < lasting.size()) continue;
    parts_.push_back({end - given, length > 0 ? turns / length : 0});
    given = end;
  }
}

}  // namespace tracefold
