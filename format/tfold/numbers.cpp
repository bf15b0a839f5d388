#include "format/tfold/numbers.hpp"

#include <bit>

#include "model/flat_map.hpp"

namespace tracefold::tfold {

double Draft::bits() const {
  // A number that follows the same two as last time gets cheaper with each time that it does.
  struct Habit {
    std::uint64_t value = 0;
    double times = 0;
  };
  FlatMap<std::uint64_t, Habit> habits;
  std::uint64_t last = 0;
  std::uint64_t before_last = 0;
  double total = 0;
  for (const auto& [slot, hint, value] : numbers_) {
    const std::uint64_t context =
        mix_hash(mix_hash(mix_hash(static_cast<std::uint64_t>(slot), hint << 8U), last), before_last);
    Habit& habit = habits.find_or_add(context, [] { return Habit{}; });
    if (habit.value != value) habit = {value, 0};
    total +=
        habit.times == 0 ? 1.5 + 1.5 * static_cast<double>(std::bit_width(value)) : 0.02 + 1 / habit.times;
    ++habit.times;
    before_last = std::exchange(last, value);
  }
  return total;
}

}  // namespace tracefold::tfold
