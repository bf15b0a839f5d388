#include "compression/rhythm/rhythm.hpp"

#include <catch2/catch.hpp>
#include <numeric>
#include <random>

#include "compression/rhythm/rhythm_sampler.hpp"
#include "compression/rhythm/round_meter.hpp"
#include "compression/transfer.hpp"
#include "format/tfold/rhythm_codec.hpp"
#include "model/operations.hpp"

namespace tracefold {
namespace {

constexpr RegionId kInit = 1;
constexpr RegionId kCall = 2;
constexpr double kFast = 10'000;
constexpr double kSlow = 30'000;

/// By rank and step.
using Times = std::vector<std::vector<double>>;

/// One rank's events, straight into a meter.
class Rank {
 public:
  Rank() {
    add({.region = kInit, .site = 1});
    add({.region = kInit, .kind = EventKind::Leave});
  }
  void call(double after, SiteId site, EventKind operation, std::uint32_t pause = 0) {
    time_ += static_cast<Nanoseconds>(after) + pause;
    add({.region = kCall, .site = site, .pause = pause});
    if (is_operation(operation)) add({.kind = operation});
    time_ += 777;
    add({.region = kCall, .kind = EventKind::Leave});
  }
  std::vector<RoundSeries> finish(std::uint32_t location) {
    std::vector<RoundSeries> series = meter_.finish();
    adopt(series, location, std::vector<SiteId>{0, 1, 2, 3, 4});
    return series;
  }

 private:
  void add(Event event) {
    event.time = time_;
    meter_.consume({&event, 1});
  }

  Nanoseconds time_ = 0;
  RoundMeter meter_{[](RegionId region) {
    return region == kInit ? RoundMeter::Meaning::Init : RoundMeter::Meaning::Call;
  }};
};

double sum_of(const std::vector<double>& times) { return std::reduce(times.begin(), times.end()); }

/// Of ranks that all wait for each other after every `block` steps.
double wall_time(const Times& times, std::size_t block) {
  double wall = 0;
  for (std::size_t first = 0; first < times.front().size(); first += block) {
    double slowest = 0;
    for (const std::span<const double> rank : times) {
      const std::span steps = rank.subspan(first, std::min(block, rank.size() - first));
      slowest = std::max(slowest, std::reduce(steps.begin(), steps.end()));
    }
    wall += slowest;
  }
  return wall;
}

/// Through the tree of a job, and through the bytes of a file. Odd ranks make their calls from another place.
std::vector<Rhythm> recorded(const Times& times) {
  std::vector<std::vector<RoundSeries>> all;
  for (std::uint32_t rank = 0; rank < times.size(); ++rank) {
    Rank events;
    events.call(0, 2 + rank % 2, EventKind::Collective);
    for (const double time : times[rank]) events.call(time, 2 + rank % 2, EventKind::Collective);
    all.push_back(events.finish(rank));
  }
  for (std::size_t distance = 1; distance < all.size(); distance *= 2) {
    for (std::size_t rank = 0; rank + distance < all.size(); rank += 2 * distance)
      merge(all[rank], unpack_rounds(pack(all[rank + distance])));
  }
  Definitions definitions{.sites = std::vector<Site>(5), .locations = std::vector<Location>(times.size())};
  const std::vector<Rhythm> rhythms =
      rhythms_of(all.front(), times.size(), static_cast<Nanoseconds>(wall_time(times, 1)));
  const Bytes bytes = tfold::encode_rhythms(rhythms, 1000);
  CHECK(bytes.size() < 80);
  CHECK(tfold::decode_rhythms(bytes, definitions) == rhythms);
  return rhythms;
}

Times replayed(const Times& times, std::uint64_t seed = 0) {
  const std::vector<Rhythm> rhythms = recorded(times);
  std::vector<RhythmSampler::Member> members;
  members.reserve(times.size());
  for (std::uint32_t rank = 0; rank < times.size(); ++rank)
    members.push_back({rank, sum_of(times[rank]), sum_of(times[rank])});
  Times drawn;
  for (const RhythmSampler::Member& member : members) {
    std::vector<double>& own =
        drawn.emplace_back(times.front().size(), member.total / static_cast<double>(times.front().size()));
    if (rhythms.empty()) continue;
    RhythmSampler sampler{rhythms.front(), members, member.location, seed};
    std::ranges::generate(own, [&sampler] { return sampler.next().whole; });
  }
  return drawn;
}

Times pattern(const std::string& name, std::size_t ranks, std::size_t steps) {
  std::mt19937_64 random{steps + ranks};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::lognormal_distribution noise{0.0, name == "noisy" ? 0.5 : 0.01};
  Times times(ranks);
  std::vector<bool> in_streak(ranks);
  for (std::size_t step = 0; step < steps; ++step) {
    const std::uint64_t shared = random();
    const double progress = static_cast<double>(step) / static_cast<double>(steps);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      if (random() % 200 == 0) in_streak[rank] = !in_streak[rank];
      const bool is_chosen = shared / 4 % ranks == rank;
      const bool is_slow = (name == "together" && shared % 4 == 0) || (name == "opposite" && is_chosen) ||
                           (name == "independent" && random() % 10 < 3) ||
                           (name == "one slower" && rank == 1) || (name == "streaks" && in_streak[rank]);
      double time = is_slow ? kSlow : kFast;
      if (name == "drift") time += (kSlow - kFast) * (rank % 2 == 0 ? progress : 1 - progress);
      if (step % 10'000 == 17 && (name == "shared outlier" || (name == "outlier" && is_chosen))) time *= 3000;
      times[rank].push_back(time * noise(random));
    }
  }
  return times;
}

TEST_CASE("ranks that meet in every step wait as long as they did", "[rhythm]") {
  const std::string name = GENERATE("together", "opposite", "independent", "one slower", "drift", "outlier",
                                    "shared outlier", "streaks", "noisy");
  const auto [ranks, steps] =
      GENERATE(table<std::size_t, std::size_t>({{2, 20}, {2, 3000}, {2, 200'000}, {3, 30'000}, {64, 2000}}));
  CAPTURE(name, ranks, steps);
  const Times times = pattern(name, ranks, steps);
  const Times drawn = replayed(times);
  CHECK(wall_time(drawn, 1) == Approx(wall_time(times, 1)).epsilon(steps < 100 ? 0.03 : 0.01));
  for (std::size_t rank = 0; rank < ranks; ++rank)
    CHECK(sum_of(drawn[rank]) == Approx(sum_of(times[rank])).epsilon(1e-6));
}

TEST_CASE("ranks that seldom meet wait for the differences that last", "[rhythm]") {
  const std::string name =
      GENERATE("together", "opposite", "independent", "drift", "outlier", "streaks", "noisy");
  const std::size_t block = GENERATE(5U, 50U, 1000U);
  CAPTURE(name, block);
  const Times times = pattern(name, 2, 100'000);
  CHECK(wall_time(replayed(times), block) == Approx(wall_time(times, block)).epsilon(0.04));
}

TEST_CASE("an outlier stays with its rank and its step", "[rhythm]") {
  Times times = pattern("even", 4, 10'000);
  times[2][6789] = 5e7;
  const Times drawn = replayed(times);
  CHECK(drawn[2][6789] == Approx(5e7).epsilon(0.01));
  for (const std::size_t rank : {0U, 1U, 3U}) CHECK(std::ranges::max(drawn[rank]) < 2 * kFast);
}

TEST_CASE("a seed decides the draws", "[rhythm]") {
  const Times times = pattern("independent", 2, 1000);
  CHECK(replayed(times, 7) == replayed(times, 7));
  CHECK(replayed(times, 7) != replayed(times, 8));
}

TEST_CASE("a round lasts until a call that may wait, without pauses and spinning", "[rhythm]") {
  Rank events;
  for (int step = 0; step < 11; ++step) {
    events.call(1000, 2, EventKind::ReceiveStart, 50'000);
    events.call(200, 3, EventKind::Leave);
    for (int poll = 0; poll < 1000; ++poll) events.call(40, 3, EventKind::Leave);
    events.call(30, 3, EventKind::ReceiveDone);
  }
  const std::vector<RoundSeries> series = events.finish(0);
  REQUIRE(series.size() == 1);
  CHECK(series.front().keys == std::vector<RoundKey>{{3, 2, 3}});
  CHECK(series.front().rounds == 10);
  CHECK(series.front().sum == 12'300);
}

TEST_CASE("ranks with call sites of their own pair their series by the place in the step", "[rhythm]") {
  std::vector<RoundSeries> merged;
  for (const std::uint32_t rank : {0U, 1U}) {
    Rank events;
    events.call(0, 2 + 2 * rank, EventKind::Collective);
    for (int step = 0; step < 10; ++step) {
      events.call(1000 + 100 * rank, 1 + 2 * rank, EventKind::Collective);
      events.call(1100 - 100 * rank, 2 + 2 * rank, EventKind::Collective);
    }
    merge(merged, events.finish(rank));
  }
  REQUIRE(merged.size() == 2);
  std::ranges::sort(merged, {}, &RoundSeries::start);
  CHECK(merged.front().keys == std::vector<RoundKey>{{2, 1, 1}, {4, 3, 3}});
}

TEST_CASE("the meter's memory does not grow with the rounds", "[rhythm]") {
  Rank events;
  for (int step = 0; step < 1'000'000; ++step) events.call(1000 + step % 7, 2, EventKind::Collective);
  const RoundSeries series = events.finish(0).front();
  for (std::size_t scale = 0; scale < RoundSeries::kScales; ++scale) {
    CHECK(series.scales[scale].rows.size() <= 2 * RoundSeries::rows_at(scale));
    CHECK(series.scales[scale].total == series.sum);
  }
}

TEST_CASE("damaged rhythms are refused, or give times that can be used", "[rhythm]") {
  const Definitions definitions{.sites = std::vector<Site>(5), .locations = std::vector<Location>(2)};
  const Bytes whole = tfold::encode_rhythms(recorded(pattern("outlier", 2, 20'000)), 1000);
  const std::vector<RhythmSampler::Member> members{{0, 1e6, 1e6}, {1, 2e6, 2e6}};
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int refused = 0;
  for (int attempt = 0; attempt < 300; ++attempt) {
    Bytes bytes = whole;
    bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    try {
      for (const Rhythm& rhythm : tfold::decode_rhythms(bytes, definitions)) {
        RhythmSampler sampler{rhythm, members, 0, 0};
        double sum = 0;
        for (int round = 0; round < 100; ++round) sum += sampler.next().whole;
        CHECK((sum >= 0 && sum <= 1.001e6));
      }
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
}

}  // namespace
}  // namespace tracefold
