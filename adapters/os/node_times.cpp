#include "adapters/os/node_times.hpp"

#include <unistd.h>

#include "adapters/os/account.hpp"
#include "runtime/clock.hpp"

namespace tracefold::os {

std::optional<NodeLoad> node_load_in(std::string_view stat, std::uint64_t ticks_per_second) {
  enum Column : std::uint8_t { kHard = 5, kSoft, kStolen, kColumns };
  constexpr std::string_view kAllCores = "cpu ";
  if (!stat.starts_with(kAllCores) || ticks_per_second == 0) return std::nullopt;
  stat.remove_prefix(kAllCores.size());
  std::array<Nanoseconds, kColumns> times{};
  for (Nanoseconds& time : times) {
    const std::optional<std::uint64_t> ticks = take_number(stat);
    if (!ticks) return std::nullopt;
    time = *ticks * (1'000'000'000 / ticks_per_second);
  }
  // A kernel that times neither, as some sandboxes' do not, has never counted a tick of them.
  if (times[kHard] == 0 && times[kSoft] == 0) return std::nullopt;
  NodeLoad load{.soft_interrupts = times[kSoft], .stolen = times[kStolen]};
  if (times[kHard] != 0) load.hard_interrupts = times[kHard];
  return load;
}

std::optional<NodeLoad> node_load_now() {
  std::array<char, 256> room;
  std::optional<NodeLoad> load =
      node_load_in(ProcFile{"/proc/stat"}.read(room), static_cast<std::uint64_t>(sysconf(_SC_CLK_TCK)));
  if (load) load->span = monotonic_now();
  return load;
}

NodeLoad load_between(const NodeLoad& earlier, const NodeLoad& later) {
  NodeLoad load{.cores = earlier.cores,
                .span = excess(later.span, earlier.span),
                .soft_interrupts = excess(later.soft_interrupts, earlier.soft_interrupts),
                .stolen = excess(later.stolen, earlier.stolen)};
  if (later.hard_interrupts)
    load.hard_interrupts = excess(*later.hard_interrupts, earlier.hard_interrupts.value_or(0));
  return load;
}

}  // namespace tracefold::os
