#include "effort_runs.hpp"

namespace tracefold::test::effort_test {

TEST_CASE("an imbalance that grows is found, with what it costs", "[effort]") {
  const SyntheticRun run =
      stepping(4, 200, [](int step, int rank) { return 1e6 + (rank == 2 ? 1e4 * step : 0); });
  const Drift drift = drift_in(run).value();
  CHECK_THAT(drift.text, Catch::Contains("grows") && Catch::Contains("-200 (rank 2)"));
  CHECK(drift.source == "a.c:1");
  CHECK(drift.seconds == Approx(3 * 1e-5 * (200 * 201 / 2.0 - 1)));
  const std::string text = effort_text(run, effort_from(run));
  CHECK_THAT(text, Catch::Contains("176-200    1.47 ms   2.88 ms     2        96%"));
  CHECK_THAT(text, Catch::Contains("rank 2  |....1111") && Catch::Contains("rank 3  |......."));
}

TEST_CASE("an imbalance that moves is found, though all ranks do the same in all", "[effort]") {
  const int ranks = GENERATE(2, 4, 48);
  const SyntheticRun run = stepping(
      ranks, 960, [ranks](int step, int rank) { return (step - 1) * ranks / 960 == rank ? 2e6 : 1e6; });
  const Drift drift = drift_in(run).value();
  CHECK_THAT(drift.text, Catch::Contains("moves"));
  CHECK(drift.seconds == Approx(0.959 * (ranks - 1)));
}

TEST_CASE("drifts that cancel within a step are found between its collectives", "[effort]") {
  const RegionId between = GENERATE(as<RegionId>{}, kAllreduce, kWait);
  const SyntheticRun run = run_of(2, [between](Script& script) {
    for (Nanoseconds step = 1; step <= 100; ++step) {
      work_then(script, kMillisecond + (script.rank == 0 ? 20'000 * step : 0), between, 1);
      work_then(script, kMillisecond + (script.rank == 1 ? 20'000 * step : 0), kAllreduce, 2);
    }
  });
  CHECK(drift_in(run).has_value() == (between == kAllreduce));
}

TEST_CASE("noise, spikes and a constant imbalance are no drift", "[effort]") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random{seed};
    const int ranks = std::array{2, 3, 8, 40}[seed % 4];
    const int steps = std::array{12, 30, 100, 400, 1500}[seed % 5] / (ranks == 40 ? 2 : 1);
    const auto noise = [&random] { return static_cast<double>(random.between(700, 1300)) * 1e3; };
    const std::vector<std::function<double(int, int)>> loads{
        [&](int /*step*/, int /*rank*/) { return noise(); },
        [&](int step, int rank) { return noise() * (rank == 1 ? 2 : 1) * (1 + 3.0 * step / steps); },
        [&](int step, int rank) { return noise() * (step % ranks == rank ? 3 : 1); },
        [&](int step, int rank) { return noise() * (step % 10 == 0 && rank == 0 ? 20 : 1); },
        [&](int /*step*/, int /*rank*/) { return noise() * (random.one_in(200) ? 30 : 1); },
        [&](int step, int rank) { return rank == 0 && step > steps / 4 && step < steps / 2 ? 2e6 : 1e6; }};
    for (std::size_t load = 0; load < loads.size(); ++load) {
      CAPTURE(seed, load);
      CHECK_FALSE(drift_in(stepping(ranks, steps, loads[load])));
    }
    CAPTURE(seed);
    const auto growing = [&](int step, int rank) {
      return noise() * (rank == 1 ? 1 + 2.0 * step / steps : 1);
    };
    if (steps >= 100) CHECK(drift_in(stepping(ranks, steps, growing)));
  }
}

}  // namespace tracefold::test::effort_test
