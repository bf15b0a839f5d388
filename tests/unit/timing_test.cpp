#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <numeric>

#include "compression/delta_sampler.hpp"
#include "compression/event_log.hpp"
#include "compression/event_log_reader.hpp"
#include "compression/online_histogram.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

using Samples = std::vector<Nanoseconds>;

Histogram histogram_of(const Samples& samples, std::uint32_t location = 0) {
  OnlineHistogram online;
  for (const Nanoseconds sample : samples) online.add(sample);
  return online.finish(location);
}

}  // namespace

TEST_CASE("a histogram's count, sum and extremes are exact, and its bins are balanced") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    Samples samples(1 + random.below(std::uint64_t{1} << random.below(14)));
    const std::uint64_t spread = 1 + random.below(40);
    const std::uint64_t drift = random.below(3);
    for (std::size_t i = 0; i < samples.size(); ++i)
      samples[i] = drift * i + random.below(std::uint64_t{1} << random.below(spread));
    const Histogram histogram = histogram_of(samples);
    REQUIRE(histogram.count == samples.size());
    REQUIRE(histogram.sum == std::accumulate(samples.begin(), samples.end(), Nanoseconds{0}));
    REQUIRE(histogram.min == std::ranges::min(samples));
    REQUIRE(histogram.max == std::ranges::max(samples));
    REQUIRE(histogram.bins.size() == std::min(samples.size(), Histogram::kBins));
    REQUIRE(std::ranges::is_sorted(histogram.bins, {}, &Histogram::Bin::mean));
    double binned = 0;
    for (const Histogram::Bin& bin : histogram.bins) {
      REQUIRE(bin.count - samples.size() / histogram.bins.size() <= 1);
      binned += static_cast<double>(bin.count * bin.mean);
    }
    REQUIRE(binned / static_cast<double>(samples.size()) == Approx(histogram.mean()).margin(1));
  }
}

TEST_CASE("a histogram of millions of short samples misses no extreme, and no pass of a loop") {
  const std::uint64_t period = GENERATE(4U, 64U, 127U, 128U);
  Random random{period};
  Samples samples;
  // The first quarter of every period is slow.
  for (std::uint64_t i = 0; i < 2'000'000; ++i)
    samples.push_back((i % period < period / 4 ? 80 : 20) + random.below(3));
  samples[1'500'000] = 3;
  samples[1'600'000] = 101;
  const Histogram histogram = histogram_of(samples);
  CHECK(histogram.count == samples.size());
  CHECK(histogram.sum == std::accumulate(samples.begin(), samples.end(), Nanoseconds{0}));
  CHECK(histogram.min == 3);
  CHECK(histogram.max == 101);
  REQUIRE(histogram.bins.size() == 8);
  for (std::size_t bin = 0; bin < 8; ++bin)
    CHECK(static_cast<double>(histogram.bins[bin].mean) == Approx(bin < 6 ? 21 : 81).margin(6));
}

TEST_CASE("bins follow a distribution that moves away from its first samples") {
  Random random{6};
  Samples samples(100, 50);
  for (int i = 0; i < 200000; ++i) samples.push_back(1'000'000 + random.below(80'000));
  const Histogram histogram = histogram_of(samples);
  std::ranges::sort(samples);
  auto first = samples.begin();
  for (const Histogram::Bin& bin : histogram.bins) {
    const auto last = first + static_cast<std::ptrdiff_t>(bin.count);
    // A third of a bin's width.
    CHECK(static_cast<double>(bin.mean) ==
          Approx(std::accumulate(first, last, 0.0) / static_cast<double>(bin.count)).margin(3300));
    first = last;
  }
}

TEST_CASE("a histogram that stays small favours no part of the run, and no pass of a loop") {
  const bool is_periodic = GENERATE(false, true);
  constexpr int kRuns = 400;
  std::array<double, Histogram::kBins> means{};
  for (std::uint64_t seed = 0; seed < kRuns; ++seed) {
    Random random{seed};
    Samples samples;
    for (std::uint64_t i = 0; i < 800; ++i)
      samples.push_back((is_periodic ? i % 8 : i / 100) * 10 + 20 + random.below(10));
    const Histogram histogram = histogram_of(samples);
    for (std::size_t bin = 0; bin < means.size(); ++bin)
      means[bin] += static_cast<double>(histogram.bins.at(bin).mean) / kRuns;
  }
  for (std::size_t bin = 0; bin + 1 < means.size(); ++bin)
    CHECK(means[bin] == Approx(24.5 + 10.0 * static_cast<double>(bin)).margin(4));
}

TEST_CASE("only a histogram with a share of the time takes memory for cells") {
  const auto memory_for = [](Nanoseconds delta, Nanoseconds whole) {
    OnlineHistogram online;
    OnlineHistogram::Budget budget{.whole = whole};
    for (int i = 0; i < 1000; ++i) {
      if (!online.tally().add(delta)) online.add_unusual(online.tally(), delta, budget);
    }
    return budget.memory;
  };
  CHECK(memory_for(30, 0) == Histogram::kBins * sizeof(Histogram::Bin));
  CHECK(memory_for(1000, 1'000'000'000) > 500);
  CHECK(memory_for(1000, 10'000'000'000) == memory_for(30, 0));
}

TEST_CASE("merged histograms know who held the extremes") {
  Histogram merged = histogram_of({20, 30}, 0);
  merged.merge(histogram_of({10, 25}, 1));
  merged.merge(histogram_of({90}, 2));
  CHECK(merged == Histogram{5, 175, 10, 90, 1, 2, {{1, 10}, {1, 20}, {1, 25}, {1, 30}, {1, 90}}});
}

TEST_CASE("drawn deltas add up to the mean times the visits, and keep the spread") {
  const std::uint64_t visits = GENERATE(1U, 2U, 7U, 800U, 1001U);
  Samples samples(700, 100);
  samples.resize(800, 100'000);
  const Histogram histogram = histogram_of(samples);
  DeltaSampler sampler{histogram, visits};
  std::vector<double> drawn(visits);
  std::ranges::generate(
      drawn, [&sampler] { return std::ldexp(static_cast<double>(sampler.next()), -int{kFractionBits}); });
  CHECK(std::accumulate(drawn.begin(), drawn.end(), 0.0) ==
        Approx(histogram.mean() * static_cast<double>(visits)));
  if (visits == 800) CHECK(std::ranges::count_if(drawn, [](double delta) { return delta > 50'000; }) == 100);
}

TEST_CASE("the event log gives back its events, across blocks") {
  const SyntheticRun run{1,
                         [](Script& script) {
                           for (std::uint64_t seed = 0; seed < 60; ++seed) random_program(script, seed);
                         },
                         GENERATE(std::size_t{0}, kMaxValues)};
  BlockStore store;
  EventLogWriter writer{store};
  feed(run.events.front(), writer);
  writer.flush();
  CHECK(store.blocks.size() > 1);
  EventStore back;
  read_event_log(store, back);
  CHECK((back.events == run.events.front()));
}
