#include "replay/pacer.hpp"

#include <array>
#include <numeric>
#include <span>

#include "model/support/flat_map.hpp"

namespace tracefold::replay {

/// Times calls that do nothing, after waits whose end the processor cannot foresee.
Pacer::Pacer() {
  constexpr std::size_t kCalls = 128;
  std::array<std::int64_t, kCalls> times{};
  for (std::size_t call = 0; call < kCalls; ++call) {
    start();
    expect_call(static_cast<double>(100 + mix_hash(1, call) % 500));
    begin_call();
    end_call();
    times[call] = in_mpi_;
  }
  std::ranges::sort(times);
  const std::span middle = std::span{times}.subspan(kCalls / 4, kCalls / 2);
  own_cost_ = std::reduce(middle.begin(), middle.end()) / std::ssize(middle);
}

void Pacer::start() {
  look_at_clock();
  due_ = start_ = latest_;
  delayed_ = in_mpi_ = 0;
}

void Pacer::wait_out(std::int64_t duration) {
  begin_call();
  while (now() < latest_ + duration - own_cost_) {
  }
  end_call();
}

}  // namespace tracefold::replay
