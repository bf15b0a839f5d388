#include <catch2/catch.hpp>
#include <random>

#include "adapters/metrics/gauge_log.hpp"
#include "adapters/os/node_times.hpp"
#include "adapters/os/ration.hpp"
#include "adapters/os/switch_log.hpp"
#include "adapters/perf/kernel_events.hpp"
#include "format/notes/notes.hpp"
#include "model/metric_values.hpp"

namespace tracefold {
namespace {

/// Plays the kernel.
struct SwitchWriter {
  void absence(Nanoseconds from, Nanoseconds to, bool is_preempted, std::uint32_t core) {
    put(PERF_RECORD_MISC_SWITCH_OUT | (is_preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0), from, 0);
    put(0, to, core);
  }
  void put(int misc, Nanoseconds time, std::uint32_t core) {
    const perf_event_header header{PERF_RECORD_SWITCH, static_cast<std::uint16_t>(misc), 24};
    for (const std::uint64_t word : {std::bit_cast<std::uint64_t>(header), time,
                                     std::bit_cast<std::uint64_t>(std::array<std::uint32_t, 2>{core, 0})}) {
      ring[head / 8 % ring.size()] = word;
      head += 8;
    }
  }

  __u64 head = 0;
  std::array<std::uint64_t, 64> ring{};
  os::SwitchLog log{&head, ring, 0};
};

TEST_CASE("absences are taken up to an event's time, round and round the ring") {
  SwitchWriter kernel;
  for (Nanoseconds start = 0; start < 50'000; start += 1000) {
    kernel.absence(start + 10, start + 110, false, 0);
    kernel.absence(start + 200, start + 500, true, 1);
    kernel.absence(start + 700, start + 750, true, 0);
    const os::SwitchLog::Tally early = kernel.log.take(start + 600).value();
    CHECK(std::tuple{early.off.blocked, early.off.preempted, early.migrations} == std::tuple{100, 300, 1});
    CHECK(kernel.log.has_news());
    CHECK(kernel.log.take(start + 800).value().off.preempted == 50);
    CHECK_FALSE(kernel.log.has_news());
  }
}

TEST_CASE("a ring that has overflowed gives no figures") {
  SwitchWriter kernel;
  for (Nanoseconds start = 0; start < 11; ++start) kernel.absence(10 * start, 10 * start + 5, false, 0);
  CHECK_FALSE(kernel.log.take(1000));
  kernel.log.skip_all(0);
  kernel.absence(2000, 2007, false, 0);
  CHECK(kernel.log.take(3000).value().off.blocked == 7);
}

TEST_CASE("the scheduler's account tells blocked from preempted") {
  const os::Account start{.queued = 0};
  const auto split = [](const os::Account& earlier, const os::Account& later) {
    const os::TimeOff off = os::time_off_between(earlier, later);
    return std::pair<int, int>{off.blocked, off.preempted};
  };
  CHECK(split(start, {{1, 3}, 1000, 200, 500}) == std::pair{300, 500});
  // What a hypervisor took is neither.
  CHECK(split(start, {{0, 3}, 1000, 200, 500}) == std::pair{0, 500});
  CHECK(split(start, {{0, 0}, 1000, 200, 0}) == std::pair{0, 0});
  CHECK(split({}, {{1, 3}, 1000, 200}) == std::pair{200, 600});
}

TEST_CASE("a node's interrupts are those that its kernel times") {
  const auto load = [](std::string_view line) { return os::node_load_in(line, 100); };
  const NodeLoad between = os::load_between(load("cpu  1 2 3 4 5 6 7 8 0 0\n").value(),
                                            load("cpu  9 9 9 9 9 8 10 12 0 0\n").value());
  CHECK(between ==
        NodeLoad{.hard_interrupts = 20'000'000, .soft_interrupts = 30'000'000, .stolen = 40'000'000});
  CHECK_FALSE(load("cpu  1 2 3 4 5 0 7 8 0 0\n").value().hard_interrupts);
  for (const char* line : {"", "cpu  1 2 3 4 5 0 0 0 0 0\n", "cpu  1 2 3\n", "intr 1 2 3 4 5 6 7 8"})
    CHECK_FALSE(load(line));
}

TEST_CASE("perf's names of cache events and raw ones are known") {
  CHECK(kernel_event_named("LLC-store-misses").value().config ==
        (PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_WRITE << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16));
  CHECK(kernel_event_named("dTLB-loads").value().config == PERF_COUNT_HW_CACHE_DTLB);
  CHECK(kernel_event_named("r01c2").value().hardware_type == PERF_TYPE_RAW);
  for (const char* name : {"r", "rapl", "LLC", "LLC-misses"}) CHECK_FALSE(kernel_event_named(name));
}

TEST_CASE("a gauge keeps evenly spaced samples, and the figures of all") {
  metrics::GaugeLog log{{.name = "level"}, 8};
  Metrics journal;
  for (std::uint64_t i = 0; i < 50; ++i) {
    log.add({i, i});
    if (i % 7 == 0) go_on_with(journal, {.gauges = {log.news()}});
  }
  const Gauge gauge = log.whole();
  CHECK(std::tuple{gauge.count, gauge.least, gauge.most, gauge.sum} == std::tuple{50, 0, 49, 1225});
  REQUIRE(gauge.series[0].samples.size() == 7);
  for (std::uint64_t i = 0; i < 7; ++i) CHECK(gauge.series[0].samples[i] == Gauge::Sample{8 * i, 8 * i});
  const std::vector<Gauge::Sample>& noted = journal.gauges[0].series[0].samples;
  CHECK(
      std::ranges::includes(noted, gauge.series[0].samples, {}, &Gauge::Sample::time, &Gauge::Sample::time));
  CHECK(std::ranges::adjacent_find(noted) == noted.end());
}

Metrics random_metrics(std::mt19937_64& random) {
  const auto form = [&] {
    return MetricForm{std::to_string(random()),
                      "\n<",
                      "",
                      {},
                      static_cast<MetricForm::Type>(random() % 3),
                      static_cast<MetricForm::Mode>(random() % MetricForm::kModes),
                      random() % 2 == 0,
                      static_cast<std::int64_t>(random())};
  };
  Metrics metrics{
      .counter_forms = {form()}, .nodes = {{1, 2, random(), {}, random()}}, .preemptions = {{random(), 3}}};
  metrics::GaugeLog log{form(), 16};
  for (std::uint64_t left = random() % 40; left > 0; --left) log.add({random() / 2, random() >> 2U});
  metrics.add(log.whole(), 1);
  return metrics;
}

TEST_CASE("a rationed call serves every rare event and a short burst, and takes a small share of a flood") {
  constexpr Ticks kCost = 100;
  constexpr Ticks kInterval = kCost * os::Ration::kTimePerCost;
  os::Ration ration{kCost};
  Ticks now = 1'000'000'000;
  const auto calls_in = [&](Ticks events, Ticks gap) {
    Ticks calls = 0;
    for (; events > 0; --events) calls += ration.take(now += gap) ? 1U : 0U;
    return calls;
  };
  CHECK(calls_in(1000, kInterval) == 1000);
  CHECK(calls_in(os::Ration::kMostSaved, 1) == os::Ration::kMostSaved);
  CHECK(calls_in(100'000, kInterval / 100) == 1000);
  CHECK(calls_in(1, kInterval) == 1);
  ration.back_off();
  CHECK(calls_in(3, kInterval) == 0);
  CHECK(calls_in(1, kInterval) == 1);
}

TEST_CASE("metrics come back as they were stored, and damage is an error") {
  std::mt19937_64 random{6};
  for (int round = 0; round < 300; ++round) {
    const Metrics metrics = random_metrics(random);
    Bytes bytes = pack(metrics);
    REQUIRE(unpack_metrics(bytes, 2) == metrics);
    CHECK_THROWS_AS(unpack_metrics(bytes, 1), Error);
    CHECK_THROWS_AS(unpack_metrics(ByteSpan{bytes}.first(1 + random() % (bytes.size() - 1)), 2), Error);

    Definitions run{.processes = std::vector<Process>(2)};
    std::string note = notes_on(metrics).at(0).second;
    const auto lookup = [&note](const std::string& /*name*/) { return note; };
    read_metrics_notes(lookup, run);
    REQUIRE(run.metrics == metrics.without_series());
    note[random() % note.size()] = 'x';
    read_metrics_notes(lookup, run);
    CHECK(run.run.warnings.size() == 1);
  }
}

}  // namespace
}  // namespace tracefold
