#include "format/tfold/numbers.hpp"

#include <algorithm>
#include <bit>

#include "model/support/flat_map.hpp"

namespace tracefold::tfold {

double Draft::bits() const {
  // A number that follows the same two as last time gets cheaper with each time that it does.
  struct Habit {
    std::uint32_t check = 0;
    float times = 0;
  };
  std::vector<Habit> habits(std::bit_ceil(std::min<std::size_t>(4 * numbers_.size(), 1U << 12U)));
  std::uint64_t last = 0;
  std::uint64_t before_last = 0;
  double total = 0;
  for (const auto& [slot, hint, value] : numbers_) {
    const std::uint64_t context =
        mix_hash(mix_hash(mix_hash(static_cast<std::uint64_t>(slot), hint << 8U), last), before_last);
    const auto check = static_cast<std::uint32_t>(mix_hash(context, value));
    Habit& habit = habits[(context >> 32U) & (habits.size() - 1)];
    if (habit.check != check) habit = {check, 0};
    total +=
        habit.times == 0 ? 1.5 + 1.5 * static_cast<double>(std::bit_width(value)) : 0.02 + 1 / habit.times;
    ++habit.times;
    before_last = std::exchange(last, value);
  }
  return total;
}

}  // namespace tracefold::tfold
