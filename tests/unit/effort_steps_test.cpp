#include "effort_runs.hpp"

namespace tracefold::test::effort_test {

TEST_CASE("without markers the steps are the passes of the loop that takes the time", "[effort]") {
  const auto exchange = [](Script& script, int neighbours, SiteId site) {
    for (int neighbour = 0; neighbour < neighbours; ++neighbour) {
      work_then(script, 10, kIsend, site);
      work_then(script, 10, kWait, site + 1);
    }
  };
  std::function<void(Script&, int)> step_of;
  std::uint64_t passes_around = 0;
  SECTION("with no call that comes once in a step") {
    step_of = [&](Script& script, int /*step*/) {
      script.spend(kMillisecond);
      exchange(script, 2 + script.rank, 1);
      exchange(script, 4, 3);
    };
  }
  SECTION("with a check at every 20th step") {
    passes_around = 6;
    step_of = [&](Script& script, int step) {
      script.spend(kMillisecond);
      exchange(script, 2, 1);
      exchange(script, 2, 3);
      if (step % 20 == 0) work_then(script, 0, kAllreduce, 5);
    };
  }
  SECTION("with a solver that needs more or fewer iterations") {
    step_of = [&](Script& script, int step) {
      const int iterations = step % 3 == 0 ? 10 : (step % 7 == 0 ? 25 : 20);
      for (int left = iterations; left > 0; --left)
        work_then(script, kMillisecond / static_cast<Nanoseconds>(iterations), kWait, 1);
      work_then(script, 0, kAllreduce, 5);
    };
  }
  SECTION("with much waiting for many neighbours") {
    step_of = [&](Script& script, int /*step*/) {
      script.spend(kMillisecond);
      for (int neighbour = 0; neighbour < 200; ++neighbour) work_then(script, 0, kWait, 1);
      work_then(script, 0, kAllreduce, 5);
    };
  }
  SECTION("with polling") {
    step_of = [&](Script& script, int step) {
      work_then(script, kMillisecond, kIsend, 1);
      for (int poll = 0; poll < 200 + step * script.rank; ++poll) work_then(script, 100, kTest, 2);
    };
  }
  const SyntheticRun run = run_of(3, [&](Script& script) {
    // The lines of an input file, one of which runs the steps.
    for (int line = 0; line < 500; ++line) {
      work_then(script, 100, kAllreduce, 20);
      if (line != 490) continue;
      script.enter(kSolve, 21);
      for (int step = 1; step <= 120; ++step) step_of(script, step);
      script.leave();
    }
  });
  const Effort effort = effort_both_ways(run);
  CHECK(effort.step_source == Effort::StepSource::Loop);
  CHECK(effort.loop.head.site == 1);
  CHECK(effort.loop.passes_around == passes_around);
  CHECK(effort.steps == 120);
  REQUIRE(effort.whole.cells.size() == 3 * 119);
  CHECK(std::ranges::min(effort.whole.cells) >= kMillisecond);
  CHECK(std::ranges::max(effort.whole.cells) <= kMillisecond + 160);
  CHECK(effort_from_file(run, {}).steps == 120);
}

TEST_CASE("a branch that the start-up takes too is not the step loop", "[effort]") {
  const int runs = GENERATE(1, 5);
  const SyntheticRun run = run_of(2, [runs](Script& script) {
    Random random{3};
    for (int line = 0; line < runs; ++line) {
      work_then(script, 0, kAllreduce, 9);
      for (int step = 0; step < 200; ++step) {
        if (step > 0) work_then(script, 0, kAllreduce, 1);
        work_then(script, 0, kWait, step == 0 || random.one_in(6) ? 2 : 3);
        work_then(script, kMillisecond, kWait, 4);
      }
    }
  });
  CHECK(effort_both_ways(run).steps == 200U * static_cast<unsigned>(runs));
}

TEST_CASE("the steps go on after the loop's first function is muted", "[effort]") {
  SyntheticRun run = run_of(2, [](Script& script) {
    for (int step = 0; step < 100; ++step) {
      if (step < 30) work_then(script, 0, kTiny, 1);
      work_then(script, 100, kWait, 2);
      work_then(script, kMillisecond, kAllreduce, 3);
    }
  });
  run.definitions.run.intrusion.muted.push_back({kTiny, 2});
  CHECK(effort_from(run).steps == 100);
}

TEST_CASE("a thread that was folded in stretches has all its steps", "[effort]") {
  SyntheticRun run = run_of(2, [](Script& script) {
    Random random{7};
    for (int step = 0; step < 300; ++step) {
      work_then(script, kMillisecond, kAllreduce, 1);
      script.enter(kSolve, 2);
      for (int call = 0; call < 40; ++call)
        work_then(script, 10, kIsend, static_cast<SiteId>(random.between(3, 39)));
      script.leave();
    }
  });
  run.folding_memory = 140'000;
  REQUIRE(run.fold(0).size() > 1);
  CHECK(effort_from_file(run, kExact).whole.by_rank == Times(2, 299 * (kMillisecond + 400)));
  const Effort totals = effort_from_file(run, {});
  CHECK(totals.whole.by_rank == Times(2, 300 * (kMillisecond + 400)));
  CHECK(totals.steps == 0);
  CHECK_THAT(effort_text(run, totals), Catch::Contains("folded in stretches"));
}

}  // namespace tracefold::test::effort_test
