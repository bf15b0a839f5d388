#include <algorithm>
#include <catch2/catch.hpp>

#include "compression/timestamps/decoder.hpp"
#include "compression/timestamps/encoder.hpp"
#include "model/support/flat_map.hpp"
#include "support.hpp"

namespace tracefold::test {
namespace {

constexpr Nanoseconds kBegin = 1'000'000;

struct Stamp {
  std::uint32_t context = 0;
  EventKind kind = EventKind::Enter;
  Nanoseconds time = 0;
  std::uint32_t pause = 0;
  bool pause_is_last = false;
  std::vector<std::int64_t> counters;
  bool operator==(const Stamp&) const = default;
};
using Stamps = std::vector<Stamp>;

struct Block {
  Bytes bytes;
  std::size_t events = 0;
  Nanoseconds start = 0;
  Nanoseconds last_time = 0;
  bool operator==(const Block&) const = default;
};
using Blocks = std::vector<Block>;

Blocks encode(const Stamps& stamps, Nanoseconds bound, std::size_t counters = 0,
              std::size_t most = SIZE_MAX) {
  TimestampEncoder encoder{bound, kBegin, counters};
  Blocks blocks;
  std::size_t events = 0;
  for (const Stamp& stamp : stamps) {
    encoder.add(stamp.context, {.time = stamp.time,
                                .data = stamp.counters.data(),
                                .kind = stamp.kind,
                                .size = static_cast<std::uint8_t>(stamp.counters.size()),
                                .pause_is_last = stamp.pause_is_last,
                                .pause = stamp.pause});
    if (++events < most && !encoder.is_full() && &stamp != &stamps.back()) continue;
    const Nanoseconds start = encoder.last_time();
    Bytes bytes = encoder.take_block();
    blocks.push_back({std::move(bytes), std::exchange(events, 0), start, encoder.last_time()});
  }
  REQUIRE(encoder.empty());
  return blocks;
}

/// Takes only contexts and kinds from `shape`.
Stamps decode(const Blocks& blocks, const Stamps& shape, Nanoseconds bound, std::size_t counters = 0) {
  Stamps stamps;
  for (const Block& block : blocks) {
    TimestampDecoder decoder{block.bytes, bound, block.start, counters};
    for (std::size_t i = 0; i < block.events; ++i) {
      const Stamp& known = shape[stamps.size()];
      Event event{.kind = known.kind, .pause_is_last = true, .pause = 1};
      decoder.stamp(known.context, event);
      stamps.push_back({known.context, known.kind, event.time, event.pause, event.pause_is_last,
                        std::vector(event.values().begin(), event.values().end())});
    }
  }
  return stamps;
}

double bits_per_event(const Stamps& stamps, Nanoseconds bound, std::size_t counters = 0) {
  const Blocks blocks = encode(stamps, bound, counters);
  if (bound == 0) REQUIRE((decode(blocks, stamps, bound, counters) == stamps));
  std::size_t bytes = 0;
  for (const Block& block : blocks) bytes += block.bytes.size();
  return 8.0 * static_cast<double>(bytes) / static_cast<double>(stamps.size());
}

/// Enter events that go round `contexts` contexts.
Stamps loop(std::size_t count, std::uint32_t contexts, auto delta_of) {
  Stamps stamps;
  Nanoseconds time = kBegin;
  for (std::size_t i = 0; i < count; ++i) {
    time += delta_of(i);
    stamps.push_back({.context = static_cast<std::uint32_t>(i % contexts), .time = time});
  }
  return stamps;
}

std::uint64_t up_to_bits(Random& random, std::uint64_t bits) {
  return static_cast<std::uint64_t>(random.any()) >> (63 - random.below(bits));
}

/// Each context has its own kind, size, steadiness and period, and now and then breaks with all of them.
Stamps random_stamps(Random& random, std::size_t counters) {
  const std::uint64_t contexts = 1 + up_to_bits(random, 7);
  const std::uint64_t step = random.one_in(2) ? 1 : 1 + random.below(50);
  const std::uint64_t pause_odds = 1 + up_to_bits(random, 10);
  const std::uint64_t seed = random.below(1000);
  Stamps stamps(1 + up_to_bits(random, 12));
  std::vector<std::uint64_t> visits(contexts);
  std::vector<std::int64_t> totals(counters);
  Nanoseconds time = kBegin;
  for (Stamp& stamp : stamps) {
    stamp.context = static_cast<std::uint32_t>(random.below(contexts));
    const std::uint64_t habit = mix_hash(seed, stamp.context + 1) >> 20U;
    const std::uint64_t turn = visits[stamp.context]++ % (1 + habit / 3 % 4);
    const std::uint64_t usual = (habit % 1000 >> (habit / 16 % 12)) << (5 * turn);
    stamp.kind = static_cast<EventKind>(habit % 3);
    Nanoseconds delta = step * (usual + random.below(1 + (usual >> (habit / 256 % 8))));
    if (habit % 5 != 0 && random.one_in(30)) delta = up_to_bits(random, 50);
    stamp.time = time += delta;
    if (delta != 0 && random.one_in(pause_odds)) {
      stamp.pause = static_cast<std::uint32_t>(1 + random.below(std::min<Nanoseconds>(delta, UINT32_MAX)));
      stamp.pause_is_last = random.one_in(2);
    }
    if (is_operation(stamp.kind)) continue;
    for (std::size_t i = 0; i < counters; ++i) {
      const std::array changes{std::int64_t{0}, static_cast<std::int64_t>(delta), random.between(-9, 9),
                               random.any()};
      totals[i] = wrapping_add(totals[i], changes[(habit + i) % changes.size()]);
    }
    stamp.counters = totals;
  }
  return stamps;
}

bool keeps_bound(const Stamps& decoded, const Stamps& stamps, Nanoseconds bound) {
  const auto distance = [](Nanoseconds a, Nanoseconds b) { return std::max(a, b) - std::min(a, b); };
  Nanoseconds before = kBegin;
  for (std::size_t i = 0; i < stamps.size(); before = decoded[i++].time) {
    const Stamp& got = decoded[i];
    const Stamp& truth = stamps[i];
    if (got.time < before || distance(got.time, truth.time) > bound) return false;
    if (i > 0 && truth.time == stamps[i - 1].time && got.time != before) return false;
    if (got.pause > got.time - before || distance(got.pause, truth.pause) / 2 >= bound) return false;
    if (got.pause_is_last != (got.pause != 0 && truth.pause_is_last)) return false;
    if (got.counters != truth.counters) return false;
  }
  return true;
}

}  // namespace

TEST_CASE("exact timestamps, pauses and counters come back, in blocks of any size", "[timestamps]") {
  Random random{GENERATE(range<std::uint64_t>(0, 200))};
  const std::size_t counters = random.one_in(2) ? 0 : random.below(kMaxValues + 1);
  const Stamps stamps = random_stamps(random, counters);
  const Blocks blocks = encode(stamps, 0, counters, random.one_in(2) ? SIZE_MAX : 1 + up_to_bits(random, 9));
  CHECK((decode(blocks, stamps, 0, counters) == stamps));
  CHECK(blocks.back().last_time == stamps.back().time);
}

TEST_CASE("a delta of any size comes back, whatever came before it", "[timestamps]") {
  const Nanoseconds usual = GENERATE(0U, 3U, 1000U, Nanoseconds{1} << 48U);
  const Nanoseconds bound = GENERATE(0U, 100U);
  for (unsigned bits = 0; bits < 64; ++bits) {
    for (const Nanoseconds delta : {(1ULL << bits) - 1, 1ULL << bits, (1ULL << bits) + 1}) {
      const Stamps stamps = loop(60, 1, [&](std::size_t i) { return i == 50 ? delta : usual * (1 + i % 2); });
      const Stamps decoded = decode(encode(stamps, bound), stamps, bound);
      CAPTURE(usual, bound, delta);
      REQUIRE((bound == 0 ? decoded == stamps : keeps_bound(decoded, stamps, bound)));
    }
  }
}

TEST_CASE("every timestamp keeps to the bound and to its order, across blocks", "[timestamps]") {
  Random random{GENERATE(range<std::uint64_t>(0, 300))};
  const Nanoseconds bound =
      random.one_in(20) ? UINT64_MAX : 1 + up_to_bits(random, random.one_in(4) ? 45 : 14);
  const std::size_t counters = random.below(3);
  const Stamps stamps = random_stamps(random, counters);
  const Blocks blocks =
      encode(stamps, bound, counters, random.one_in(2) ? SIZE_MAX : 1 + up_to_bits(random, 9));
  const Stamps decoded = decode(blocks, stamps, bound, counters);
  CAPTURE(bound);
  CHECK(keeps_bound(decoded, stamps, bound));
  std::size_t events = 0;
  CHECK(std::ranges::all_of(blocks, [&](const Block& block) {
    return decoded[(events += block.events) - 1].time == block.last_time;
  }));
}

TEST_CASE("the bytes do not depend on the numbers of the contexts", "[timestamps]") {
  Random random{GENERATE(range<std::uint64_t>(0, 30))};
  const Nanoseconds bound = GENERATE(0U, 50U);
  const Stamps stamps = random_stamps(random, 1);
  Stamps renumbered = stamps;
  for (Stamp& stamp : renumbered) stamp.context = (stamp.context * 389 + 17) % 1009;
  CHECK((encode(stamps, bound, 1, 700) == encode(renumbered, bound, 1, 700)));
}

TEST_CASE("a block fills up with events, and sooner with contexts", "[timestamps]") {
  const auto [count, contexts] =
      GENERATE(table<std::size_t, std::uint32_t>({{600'000, 4}, {70'000, 70'000}}));
  const Stamps stamps = loop(count, contexts, [](std::size_t i) { return 1 + i % 7; });
  const Blocks blocks = encode(stamps, 0);
  CHECK(blocks.size() > 1);
  CHECK((decode(blocks, stamps, 0) == stamps));
}

TEST_CASE("a time that falls is taken as the one before, and a pause is cut to its delta", "[timestamps]") {
  const Stamps stamps{{.time = kBegin - 5}, {.time = kBegin + 10, .pause = 99}, {.time = kBegin + 3}};
  const Stamps expected{{.time = kBegin}, {.time = kBegin + 10, .pause = 10}, {.time = kBegin + 10}};
  CHECK((decode(encode(stamps, 0), stamps, 0) == expected));
}

TEST_CASE("a damaged block gives wrong times or an error", "[timestamps]") {
  Random random{GENERATE(range<std::uint64_t>(0, 100))};
  const Nanoseconds bound = random.one_in(2) ? 0 : 1 + up_to_bits(random, 50);
  const Stamps stamps = random_stamps(random, 2);
  const Blocks intact = encode(stamps, bound, 2);
  for (int attempt = 0; attempt < 10; ++attempt) {
    Blocks blocks = intact;
    Bytes& bytes = blocks.front().bytes;
    bytes[random.below(bytes.size())] ^= static_cast<std::uint8_t>(1 + random.below(255));
    if (random.one_in(4)) std::ranges::fill(bytes, random.one_in(2) ? 0 : 0xff);
    if (random.one_in(4)) bytes.resize(random.below(bytes.size()));
    try {
      decode(blocks, stamps, bound, 2);
    } catch (const Error& error) {
      CHECK_THAT(error.what(), Catch::Contains("block of timestamps"));
    }
  }
}

TEST_CASE("the step of the clock is found, even if no delta is short", "[timestamps]") {
  const double step = GENERATE(1.0, 2.0, 8.0, 10.018762, 18.5185, 40.0, 41.666667, 69.841, 100.0, 1000.0);
  const std::uint64_t shortest = GENERATE(1U, 5000U);
  Random random{1};
  std::uint64_t steps = 0;
  Nanoseconds time = 0;
  const Stamps stamps = loop(4000, 2, [&](std::size_t) {
    steps += shortest + random.below(64);
    const auto now = static_cast<Nanoseconds>(static_cast<double>(steps) * step);
    return now - std::exchange(time, now);
  });
  CAPTURE(step, shortest);
  CHECK(bits_per_event(stamps, 0) < 6 + (shortest == 1 ? 1 : 2.5));
}

TEST_CASE("a context that serves several neighbours in turn costs what each does", "[timestamps]") {
  const std::size_t period = GENERATE(2U, 6U, 27U);
  Random random{2};
  const Stamps stamps =
      loop(8000, 1, [&](std::size_t i) { return 1000 + mix_hash(1, i % period) % 4000 + random.below(16); });
  CHECK(bits_per_event(stamps, 0) < 4 + 1.5);
}

TEST_CASE("what never changes costs next to nothing", "[timestamps]") {
  Stamps stamps = loop(20'000, 2, [](std::size_t i) { return i % 2 * 123'457; });
  std::int64_t instructions = 0;
  for (Stamp& stamp : stamps) stamp.counters = {instructions += 987'654, 42};
  CHECK(bits_per_event(stamps, 0, 2) < 0.3);
  CHECK(encode({{.time = kBegin}}, 0).front().bytes.size() <= 3);
}

TEST_CASE("a series that leaves its habit learns the new one", "[timestamps]") {
  Random random{3};
  const Stamps stamps =
      loop(20'000, 1, [&](std::size_t i) { return (i < 1000 ? 1 : 1'000'000) + random.below(4); });
  CHECK(bits_per_event(stamps, 0) < 2 + 0.5);
}

TEST_CASE("regions far shorter than the bound are cheap and keep their totals", "[timestamps]") {
  constexpr std::array<Nanoseconds, 4> kUsual{20, 150, 60, 400};
  Random random{4};
  const Stamps stamps =
      loop(40'000, 4, [&](std::size_t i) { return kUsual[i % 4] + random.below(kUsual[i % 4]); });
  const Stamps decoded = decode(encode(stamps, 1000), stamps, 1000);
  std::array<double, 4> totals{};
  for (std::size_t i = 1; i < stamps.size(); ++i)
    totals[i % 4] += static_cast<double>(decoded[i].time - decoded[i - 1].time);
  for (std::size_t i = 0; i < 4; ++i)
    CHECK(totals[i] / 10'000 == Approx(1.5 * static_cast<double>(kUsual[i])).epsilon(0.1));
  // Rounding would take half a bit.
  CHECK(bits_per_event(stamps, 1000) < 0.1);
}

}  // namespace tracefold::test
