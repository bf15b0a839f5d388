#include "replay/schedule.hpp"

#include <catch2/catch.hpp>
#include <numeric>

#include "synthetic_run.hpp"

namespace tracefold::test {
namespace {

using replay::Draws;
using replay::Options;

constexpr RegionId kInit = 8;
constexpr RegionId kFinalize = 9;
constexpr RegionId kPoll = 7;
constexpr TimingMode kExact{true, 0};

/// Two ranks, recorded into a file. The program spends time only outside MPI.
class Recorded {
 public:
  Recorded(const std::function<void(Script&)>& program, TimingMode timing, HookCosts costs = {}) {
    SyntheticRun run{2, [&](Script& script) {
                       script.spend(5'000'000);
                       script.enter(kInit, 1);
                       script.leave();
                       program(script);
                       script.enter(kFinalize, 2);
                       script.leave();
                     }};
    run.definitions.regions[kInit].name = "MPI_Init";
    run.definitions.regions[kFinalize].name = "MPI_Finalize";
    run.definitions.run.hook_costs = costs;
    for (Location& location : run.definitions.locations) {
      location.mpi_span = location.duration - 5'000'000;
      for (const StoredEvent& event : run.events[location.rank]) location.paused += event.pause;
    }
    run.write_tfold(folder_ / "trace.tfold", timing);
    file_.emplace(folder_ / "trace.tfold");
  }

  struct Planned {
    RecordedCall call;
    double compute;
  };

  /// The last has the time before MPI_Finalize.
  [[nodiscard]] std::vector<Planned> plan(std::uint32_t rank, const Options& options = {}) const {
    const std::array surveys{survey(*file_, 0, options), survey(*file_, 1, options)};
    std::vector<replay::RoundTotals> totals = surveys[0].rhythms;
    totals.insert(totals.end(), surveys[1].rhythms.begin(), surveys[1].rhythms.end());
    replay::Schedule schedule{*file_, rank, options, surveys[rank], totals};
    std::vector<Planned> planned;
    for (bool is_end = false; !is_end; schedule.read_ahead(planned.size() % 5)) {
      const replay::Schedule::Entry& entry = schedule.next();
      planned.push_back({entry.gap.call, entry.compute});
      is_end = entry.gap.is_end;
    }
    return planned;
  }

  [[nodiscard]] std::vector<double> times(std::uint32_t rank, const Options& options = {}) const {
    std::vector<double> times;
    for (const Planned& planned : plan(rank, options)) times.push_back(planned.compute);
    return times;
  }

  /// Of ranks that wait for each other in every call with an operation.
  [[nodiscard]] double wall_time(const Options& options = {}) const {
    std::array<std::vector<double>, 2> steps;
    for (const std::uint32_t rank : {0U, 1U}) {
      double step = 0;
      for (const auto& [call, compute] : plan(rank, options)) {
        step += compute;
        if (!call.operations.empty()) steps[rank].push_back(std::exchange(step, 0));
      }
    }
    return std::transform_reduce(steps[0].begin(), steps[0].end(), steps[1].begin(), 0.0, std::plus{},
                                 [](double one, double other) { return std::max(one, other); });
  }

 private:
  ScratchFolder folder_;
  std::optional<tfold::Reader> file_;
};

void meet(Script& script) { script.call(3, op::Collective{}); }

/// One rank also makes a local call, once.
void take_turns(Script& script) {
  Random shared{1};
  for (int step = 0; step < 4000; ++step) {
    script.spend(static_cast<int>(shared.below(2)) == script.rank ? 30'000 : 10'000);
    if (script.rank == 0 && step == 5) {
      script.enter(kPoll, 4);
      script.leave();
    }
    meet(script);
  }
}

TEST_CASE("exact timing gives the recorded deltas one for one, less the recorder's own time", "[replay]") {
  std::vector<double> expected;
  const auto program = [&](Script& script) {
    Random random{7};
    expected.clear();
    for (int step = 0; step < 1000; ++step) {
      const Nanoseconds own = random.below(100'000);
      const std::uint32_t pause = step % 100 == 0 ? 9000 : 0;
      script.enter(1);
      script.spend(own + pause + 2 * 10 + 40);
      script.leave();
      script.mark_pause(pause, false);
      meet(script);
      expected.push_back(static_cast<double>(own));
    }
    expected.push_back(0);
  };
  const Recorded run{program, kExact, {.event = 10'000, .mpi_call = 40'000}};
  CHECK(run.times(1) == expected);
  for (double& time : expected) time /= 2;
  CHECK(run.times(1, {.compute_scale = 0.5}) == expected);
}

TEST_CASE("histograms give each rank its total, less the recorder's own time", "[replay]") {
  const auto program = [](Script& script) {
    for (int step = 0; step < 1000; ++step) {
      const std::uint32_t pause = step % 100 == 0 ? 9000 : 0;
      script.spend(static_cast<Nanoseconds>(2040 + script.rank) + pause);
      script.enter(kPoll, 4);
      script.mark_pause(pause, false);
      script.leave();
    }
  };
  const Recorded run{program, {}, {.event = 10'000, .mpi_call = 40'000}};
  for (const Draws draws : {Draws::Coupled, Draws::Independent, Draws::Averages}) {
    const std::vector<double> times = run.times(1, {.draws = draws});
    CHECK(std::reduce(times.begin(), times.end()) == Approx(2001'000).epsilon(1e-6));
  }
}

TEST_CASE("only coupled draws wait as long as ranks that take turns", "[replay]") {
  const Recorded run{take_turns, {}};
  CHECK(run.wall_time() == Approx(4000 * 30'000).epsilon(0.005));
  CHECK(run.wall_time({.draws = Draws::Independent}) == Approx(4000 * 25'000).epsilon(0.03));
  CHECK(run.wall_time({.draws = Draws::Averages}) == Approx(4000 * 20'000).epsilon(0.03));
  CHECK(run.wall_time({.compute_scale = 0.5}) == Approx(4000 * 15'000).epsilon(0.005));
  CHECK(run.wall_time({.compute_scale = 0}) == 0);
}

TEST_CASE("a seed makes the draws repeatable", "[replay]") {
  const Recorded run{take_turns, {}};
  const Draws draws = GENERATE(Draws::Coupled, Draws::Independent);
  CHECK(run.times(0, {.seed = 5, .draws = draws}) == run.times(0, {.seed = 5, .draws = draws}));
  CHECK(run.times(0, {.seed = 5, .draws = draws}) != run.times(0, {.seed = 6, .draws = draws}));
}

TEST_CASE("a rank that polled for long is fast in that very step", "[replay]") {
  const auto program = [](Script& script) {
    Random shared{1};
    for (int step = 0; step < 500; ++step) {
      const bool is_slow = static_cast<int>(shared.below(2)) == script.rank;
      script.call(5, op::ReceiveStart{});
      script.spend(is_slow ? 30'000 : 10'000);
      for (int poll = 0; poll < (is_slow ? 1 : 201); ++poll) {
        script.enter(kPoll, 4);
        script.leave();
        script.spend(100);
      }
      script.enter(kPoll, 4);
      script.operation(EventKind::SendDone, {0});
      script.leave();
    }
  };
  const Recorded run{program, {}};
  std::vector<std::pair<std::uint64_t, double>> steps(1);
  for (const auto& [call, compute] : run.plan(0)) {
    steps.back().first += call.operations.empty() ? call.repeats : 0;
    steps.back().second += compute;
    if (call.find<op::SendDone>()) steps.emplace_back();
  }
  REQUIRE(steps.size() == 501);
  Random shared{1};
  for (std::size_t step = 0; step < 500; ++step) CHECK(steps[step].first == (shared.below(2) == 0 ? 1 : 201));
  // Computing and polling fill each step.
  for (const auto& [polls, compute] : std::span{steps}.subspan(1, 499))
    CHECK(compute == Approx(30'100).epsilon(0.02));
}

TEST_CASE("ranks that sleep between polls do not wait a second time", "[replay]") {
  const auto program = [](Script& script) {
    for (int step = 0; step < 200; ++step) {
      const bool is_slow = step % 2 == script.rank;
      script.spend(is_slow ? 30'000 : 10'000);
      script.call(5, op::Send{});
      for (int poll = 0; poll < (is_slow ? 1 : 21); ++poll) {
        script.enter(kPoll, 4);
        script.leave();
        script.spend(1000);
      }
      script.call(6, op::Receive{});
    }
  };
  const Recorded run{program, {}};
  CHECK(run.times(0) == run.times(0, {.draws = Draws::Averages}));
}

TEST_CASE("the schedule has every recorded call, whatever it joins and holds back", "[replay]") {
  const std::uint64_t seed = GENERATE(range(std::uint64_t{0}, std::uint64_t{20}));
  std::vector<std::pair<SiteId, std::size_t>> expected;
  const auto program = [&](Script& script) {
    Random random{seed};
    expected.clear();
    for (int step = 0; step < 3000; ++step) {
      script.spend(random.below(3000) * static_cast<Nanoseconds>(1 + (step + script.rank) % 2));
      const SiteId site = 4 + static_cast<SiteId>(random.below(1 + seed % 3));
      const bool meets = random.one_in(1 + seed * seed);
      for (std::uint64_t left = meets ? 0 : random.below(5); left > 0; --left) {
        script.enter(random.one_in(10) ? 1 : kPoll, site);
        if (script.events.back().region == kPoll) expected.emplace_back(site, 0);
        script.leave();
      }
      if (!meets) continue;
      meet(script);
      expected.emplace_back(3, 1);
    }
  };
  const Recorded run{program, {}};
  std::vector<std::pair<SiteId, std::size_t>> planned;
  for (const auto& [call, compute] : run.plan(1)) {
    if (!call.is_in_finalize)
      planned.insert(planned.end(), call.repeats, {call.site, call.operations.size()});
  }
  CHECK(planned == expected);
}

}  // namespace
}  // namespace tracefold::test
