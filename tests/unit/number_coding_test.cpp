#include <algorithm>
#include <catch2/catch.hpp>

#include "format/tfold/histogram_codec.hpp"
#include "format/tfold/packet.hpp"
#include "format/tfold/series.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;
using namespace tracefold::tfold;

namespace {

using GridFunction = std::function<std::int64_t(std::int64_t x, std::int64_t y, std::int64_t side)>;

Values on_grid(const GridFunction& function, std::int64_t side) {
  Values values;
  for (std::int64_t index = 0; index < side * side; ++index)
    values.push_back(function(index % side, index / side, side));
  return values;
}

Values random_series(Random& random, std::int64_t side) {
  const std::int64_t a = random.between(-2, 2);
  const std::int64_t b = random.between(-2, 2);
  const std::int64_t c = random.between(0, 3);
  const std::array<GridFunction, 6> kinds{
      [=](auto x, auto y, auto) { return a * x + b * y + c; },
      [=](auto x, auto y, auto n) { return (x + y + c) % n * a + (x + n - c % n) % n * n; },
      [=](auto x, auto y, auto n) { return (x == c ? a : 0) + (y == n - 1 ? b : 0); },
      [=](auto x, auto y, auto) { return (x ^ y) & (c + 1); },
      [&](auto, auto, auto) { return random.between(0, c); },
      [&](auto, auto, auto) { return random.any(); }};
  return on_grid(kinds[random.below(kinds.size())], side);
}

}  // namespace

TEST_CASE("a packet gives back any numbers, whether it models them or not") {
  const std::size_t count = GENERATE(0U, 1U, 50U, 3000U, 140'000U);
  Random random{count};
  std::vector<Number> numbers(count);
  PacketWriter out{count != 50};
  for (Number& number : numbers) {
    number = {static_cast<tfold::Slot>(random.below(kSlots)), 1 + random.below(5),
              static_cast<std::uint64_t>(random.any()) >> random.below(64)};
    if (number.slot == tfold::Slot::Even) number.value %= number.hint;
    out.add(number);
  }
  out.put_text("text");
  const Bytes packet = out.finish();
  Allowance allowance{packet.size()};
  PacketReader in{packet, allowance};
  CHECK(std::ranges::all_of(
      numbers, [&in](const Number& number) { return in.get(number.slot, number.hint) == number.value; }));
  CHECK_THROWS_AS(in.finish(), Error);
  CHECK(in.get_text() == "text");
  CHECK_THROWS_AS(in.get(tfold::Slot::Count), Error);
}

TEST_CASE("any series comes back, as far as its values are known") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const std::int64_t side = random.between(1, 12);
    std::vector<std::pair<Values, std::vector<bool>>> written(12);
    PacketWriter out;
    SeriesHistory history;
    for (auto& [values, known] : written) {
      values = random_series(random, side);
      known.assign(values.size(), true);
      for (std::size_t i = 0; seed % 2 == 1 && i < known.size(); i += 1 + random.below(9)) known[i] = false;
      put_series(out, &history, values, 0, known);
    }
    const Bytes packet = out.finish();
    Allowance allowance{packet.size()};
    PacketReader in{packet, allowance};
    history = {};
    for (const auto& [values, known] : written) {
      Values back = get_series(in, &history, values.size(), 0);
      for (std::size_t i = 0; i < back.size(); ++i) back[i] = known[i] ? back[i] : values[i];
      REQUIRE(back == values);
    }
  }
}

TEST_CASE("a regular series takes no more numbers on a larger grid") {
  const GridFunction function =
      GENERATE(GridFunction{[](auto x, auto y, auto n) { return x * n + y; }},
               GridFunction{[](auto x, auto y, auto n) {
                 return (x % (n - 1) == 0 ? 1 : 0) + (y % (n - 1) == 0 ? 1 : 0);
               }},
               GridFunction{[](auto x, auto y, auto n) { return (x + y) % n + (n - x) % n * n; }});
  const auto numbers_for = [&function](std::int64_t side) {
    Draft draft;
    SeriesHistory history;
    put_series(draft, &history, on_grid(function, side), 0);
    return draft.numbers().size();
  };
  CHECK(numbers_for(128) <= numbers_for(16));
}

TEST_CASE("a stored histogram keeps its count, sum and extremes, and its bins nearly") {
  FoldedTrace trace;
  for (std::uint32_t location = 0; location < 5; ++location) trace.members.push_back({2 * location});
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Nanoseconds floor = random.below(std::uint64_t{1} << random.below(40));
    const Nanoseconds spread = std::uint64_t{1} << random.below(40);
    Histogram histogram;
    for (std::uint64_t left = 1 + random.below(seed % 2 == 0 ? 10 : 100); left > 0; --left) {
      const Nanoseconds delta = floor + random.below(spread);
      const auto location = static_cast<std::uint32_t>(2 * random.below(5));
      histogram.merge({1, delta, delta, delta, location, location, {{1, delta}}});
    }
    PacketWriter out;
    HistogramCodec{trace}.put(out, histogram, 0);
    const Bytes packet = out.finish();
    Allowance allowance{packet.size()};
    PacketReader in{packet, allowance};
    Histogram back = HistogramCodec{trace}.get(in, histogram.count, 0);
    REQUIRE(std::ranges::is_sorted(back.bins, {}, &Histogram::Bin::mean));
    for (std::size_t bin = 0; bin < back.bins.size(); ++bin) {
      REQUIRE(static_cast<double>(back.bins[bin].mean) ==
              Approx(histogram.bins[bin].mean)
                  .margin(0.2 * static_cast<double>(histogram.max - histogram.min) + 8));
      back.bins[bin].mean = histogram.bins[bin].mean;
    }
    REQUIRE(back == histogram);
  }
}
