#include "runtime/clock.hpp"

#include <catch2/catch.hpp>

namespace tracefold {
namespace {

TEST_CASE("a counter of any rate gives times that are right to a tick", "[clock]") {
  const std::uint64_t megahertz = GENERATE(4U, 25U, 100U, 512U, 1000U, 3000U);
  const Nanoseconds length = GENERATE(as<Nanoseconds>{}, 1'000, 1'000'000'000, 30 * 86'400'000'000'000);
  constexpr Nanoseconds kStart = 123'456'789;
  const auto ticks_at = [megahertz](Nanoseconds time) { return time * megahertz / 1000; };
  const TickScale scale =
      scale_through({ticks_at(kStart), kStart}, {ticks_at(kStart + length), kStart + length});
  for (Nanoseconds time = kStart; time <= kStart + length; time += length / 7) {
    const auto error = static_cast<std::int64_t>(scale(ticks_at(time)) - time);
    CHECK(std::abs(error) <= static_cast<std::int64_t>(1000 / megahertz + 2));
  }
}

TEST_CASE("a counter that has hardly moved gives times between the two readings", "[clock]") {
  CHECK(scale_through({50, 1000}, {50, 1030})(50) == 1000);
  // 257 ns a tick is more than a scale holds, and must not wrap round to 1.
  const Nanoseconds end = scale_through({50, 1000}, {51, 1257})(51);
  CHECK(end >= 1255);
  CHECK(end <= 1257);
}

}  // namespace
}  // namespace tracefold
