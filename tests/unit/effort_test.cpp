#include "effort_runs.hpp"

namespace tracefold::test::effort_test {

TEST_CASE("marked steps are split at waits and collectives, without MPI and pauses", "[effort]") {
  const SyntheticRun run = run_of(2, [](Script& script) {
    work_then(script, 900'000, kAllreduce, 9);
    for (Nanoseconds step = 1; step <= 3; ++step) {
      work_then(script, 1000 * step, kIsend, 1);
      script.spend(5400);
      script.enter(kSolve, 2);
      script.mark_pause(400, false);
      work_then(script, script.rank == 1 ? 20'000 : 10'000, kWait, 3);
      script.leave();
      work_then(script, 700, kAllreduce, 4);
      work_then(script, 100, kProgress, 5);
    }
    work_then(script, 50'000, kAllreduce, 9);
  });
  const Effort effort = effort_both_ways(run);
  CHECK(effort.step_source == Effort::StepSource::Marker);
  CHECK(effort.steps == 3);
  REQUIRE(effort.regions.size() == 3);
  CHECK(name_at(run, effort, 0) == "from tracefold_progress at a.c:5 to MPI_Wait at a.c:3");
  CHECK(effort.regions[0].cells == Times{17'000, 27'000, 18'000, 28'000});
  CHECK(name_at(run, effort, 1) == "from MPI_Wait at a.c:3 to MPI_Allreduce at a.c:4");
  CHECK(effort.regions[1].cells == Times{700, 700, 700, 700});
  CHECK(effort.regions[2].by_rank == Times{200, 200});
  CHECK(effort.ranks[0].time == 950'000 + 6000 + 3 * 15'800);
  CHECK(effort.phases.empty());

  const Json object = json_of(run.definitions, effort);
  CHECK(object["step_ranges"].dump() == "[[2,2],[3,3]]");
  CHECK(object["regions"][0]["seconds_by_step"][1][1] == 28e-6);
  CHECK(object["regions"][0]["to"]["source"] == "a.c:3");
}

TEST_CASE("more steps than bins are summed in equal ranges", "[effort]") {
  const auto [ranks, steps, width] =
      GENERATE(table<int, int, std::uint64_t>({{2, 1024, 1}, {2, 2501, 4}, {700, 95, 2}}));
  const Effort effort =
      effort_from(stepping(ranks, steps, [](int step, int rank) { return step * (rank + 1); }));
  CHECK(effort.ranges.front().first == 2);
  CHECK(effort.ranges[3].size() == width);
  CHECK(effort.ranges.back().last == static_cast<std::uint64_t>(steps));
  Times expected;
  for (const Effort::Range& range : effort.ranges) {
    for (std::uint64_t rank = 0; rank < effort.shown.size(); ++rank)
      expected.push_back((range.first + range.last) * range.size() / 2 * (rank + 1));
  }
  CHECK(effort.whole.cells == expected);
}

TEST_CASE("phases label regions and are summed over the whole run", "[effort]") {
  const SyntheticRun run = run_of(2, [](Script& script) {
    script.spend(5000);
    for (int step = 0; step < 10; ++step) {
      work_then(script, 0, kPhaseA, 1);
      work_then(script, script.rank == 0 ? 300'000 : 900'000, kAllreduce, 2);
      work_then(script, 20'000, kPhaseB, 3);
      work_then(script, 10'000, kAllreduce, 4);
      work_then(script, 4000, kProgress, 5);
    }
  });
  const Effort exact = effort_both_ways(run);
  CHECK(name_at(run, exact, 1) == "from MPI_Allreduce at a.c:2 to tracefold_phase: b at a.c:3, in phase a");
  for (const Effort& effort : {exact, effort_from_file(run, {})}) {
    CHECK(effort.steps == 10);
    REQUIRE(effort.phases.size() == 3);
    CHECK(effort.phases[0].marker == kPhaseA);
    CHECK(effort.phases[0].by_rank == Times{3'200'000, 9'200'000});
    CHECK(effort.phases[1].by_rank == Times{140'000, 140'000});
    CHECK(effort.phases[2].marker == effort::kNoPhase);
    CHECK(effort.phases[2].by_rank == Times{5000, 5000});
  }
}

TEST_CASE("effort begins at the end of MPI_Init", "[effort]") {
  SyntheticRun run = run_of(1, [](Script& script) {
    work_then(script, kMillisecond, kTest, 1);
    for (int step = 0; step < 5; ++step) work_then(script, 1000, kAllreduce, 2);
  });
  run.definitions.regions[kTest].name = "MPI_Init_thread";
  CHECK(effort_from(run).ranks[0].time == 5000);
  CHECK(effort_from_file(run, {}).whole.total == 5000);
}

TEST_CASE("ranks whose numbers of steps differ are not compared step by step", "[effort]") {
  const auto run_with = [](std::vector<int> steps) {
    return run_of(static_cast<int>(steps.size()), [&](Script& script) {
      for (int step = 0; step < steps[static_cast<std::size_t>(script.rank)]; ++step)
        work_then(script, kMillisecond, kProgress, 1);
    });
  };
  SECTION("a manager is left out") {
    const SyntheticRun run = run_with({3000, 50, 50});
    const Effort effort = effort_from(run);
    CHECK(effort.shown == std::vector<std::uint32_t>{1, 2});
    CHECK(effort.ranges.size() == 49);
    CHECK_THAT(effort_text(run, effort), Catch::Contains("or none: rank 0."));
  }
  SECTION("a killed job is cut to what all did") {
    const Effort effort = effort_from(run_with({1025, 1024, 1023}));
    CHECK(effort.is_in_step);
    CHECK(effort.ranges.back().last == 1022);
    CHECK(effort.whole.by_rank == Times(3, 1021 * kMillisecond));
  }
  SECTION("workers have totals") {
    const SyntheticRun run = run_with({20, 30, 40});
    const Effort effort = effort_from(run);
    CHECK_FALSE(effort.is_in_step);
    CHECK(effort.whole.by_rank == Times{19 * kMillisecond, 29 * kMillisecond, 39 * kMillisecond});
    CHECK(json_of(run.definitions, effort)["regions"][0]["seconds_by_step"][19].dump() ==
          "[null,0.001,0.001]");
    CHECK_FALSE(drift_of(run.definitions, effort));
    CHECK_THAT(effort_text(run, effort), Catch::Contains("20 to 40 steps") && !Catch::Contains("mean/step"));
  }
  SECTION("one step is none to show") {
    const SyntheticRun run = run_with({1, 0});
    CHECK_THAT(effort_text(run, effort_from(run)), Catch::Contains("no steps to show"));
  }
}

TEST_CASE("of very many regions the heavy ones stay apart, and no time is lost", "[effort]") {
  const SiteId sites = GENERATE(12U, 36U);  // Fewer pairs than a rank keeps count of, and more.
  const SyntheticRun run = run_of(2, [sites](Script& script) {
    for (int step = 1; step <= 6; ++step) {
      const auto pairs = [&] {
        for (SiteId pair = 0; pair < sites * sites; ++pair) {
          work_then(script, 10, kWait, 1 + pair / sites);
          work_then(script, 10, kAllreduce, 1 + pair % sites);
        }
      };
      if (sites == 12) pairs();
      work_then(script, 0, kAllreduce, 37);
      work_then(script, step > 1 ? kMillisecond : 0, kAllreduce, 38);
      if (sites != 12) pairs();
      work_then(script, 0, kProgress, 39);
    }
  });
  const Effort effort = effort_from(run);
  CHECK(name_at(run, effort, 0) == "from MPI_Allreduce at a.c:37 to MPI_Allreduce at a.c:38");
  CHECK(effort.regions[0].cells == Times(10, kMillisecond));
  CHECK_FALSE(effort.regions.back().key);
  CHECK(effort.whole.cells == Times(10, kMillisecond + 20 * sites * sites));
}

TEST_CASE("histograms give totals, and say what is an estimate", "[effort]") {
  const SyntheticRun run = run_of(3, [](Script& script) {
    for (Nanoseconds step = 1; step <= 100; ++step) {
      script.enter(kSolve, 1);
      script.spend((script.rank == 2 ? 3 : 1) * kMillisecond + step);
      script.leave();
      work_then(script, 0, kWait, 2);
      work_then(script, 100'000, kIsend, 3);
      work_then(script, 0, kAllreduce, step % 3 == 0 ? 4 : 5);
    }
  });
  const Effort effort = effort_from_file(run, {});
  CHECK(effort.steps == 100);
  CHECK(effort.ranges.empty());
  REQUIRE(effort.regions.size() == 2);
  CHECK(name_at(run, effort, 0) == "from one of several calls to MPI_Wait at a.c:2");
  CHECK(effort.regions[0].by_rank == Times{100'005'050, 100'005'050, 300'005'050});
  CHECK(effort.regions[0].is_estimate);
  CHECK(effort.regions[0].heaviest_gap.max == 3'000'100);
  CHECK(name_at(run, effort, 1) == "from MPI_Wait at a.c:2 to one of several calls");
  CHECK_FALSE(effort.regions[1].is_estimate);
  CHECK_FALSE(drift_of(run.definitions, effort));
  CHECK_FALSE(json_of(run.definitions, effort)["regions"][0].contains("seconds_by_step"));
  CHECK_THAT(effort_text(run, effort),
             Catch::Contains("~300 ms") && Catch::Contains("TRACEFOLD_TIMING=exact"));
}

TEST_CASE("names stay text in what effort prints", "[effort]") {
  SyntheticRun run = run_of(2, [](Script& script) {
    for (Nanoseconds step = 1; step <= 50; ++step) {
      work_then(script, 0, kPhaseA, 1);
      work_then(script, kMillisecond * (script.rank == 0 ? step : 1), kAllreduce, 2);
    }
  });
  run.definitions.regions[kPhaseA].name = std::string{kPhaseMarker} + "{}\x1b[2J\n\"\xff";
  run.definitions.sites[2].file = "\x1b]0;{0}.c";
  REQUIRE(drift_in(run));
  for (const Effort& effort : {effort_from(run), effort_from_file(run, {})}) {
    CHECK_THAT(effort_text(run, effort), !Catch::Contains("\x1b") && !Catch::Contains("\n\""));
    CHECK(Json::parse(json_text(json_of(run.definitions, effort)))["phases"][0]["name"] ==
          "{}\x1b[2J\n\"\uFFFD");
  }
}

TEST_CASE("in any program, effort adds up to the time outside MPI", "[effort]") {
  for (std::uint64_t seed = 0; seed < 15; ++seed) {
    CAPTURE(seed);
    SyntheticRun run = random_run(seed);
    run.definitions.regions[kAllreduce].name = "MPI_Allreduce";
    run.definitions.regions[kWait].name = "MPI_Wait";
    if (seed % 3 == 0) run.definitions.regions[kPhaseA].name = kPhaseMarker;
    Times expected(run.events.size());
    Nanoseconds with_pauses = 0;
    for (std::size_t rank = 0; rank < run.events.size(); ++rank) {
      int idle = 0;
      Nanoseconds time = run.events[rank].front().time;
      for (const StoredEvent& event : run.events[rank]) {
        const Nanoseconds gap = event.time - std::exchange(time, event.time);
        expected[rank] += idle == 0 ? gap - event.pause : 0;
        with_pauses += idle == 0 ? gap : 0;
        if (event.region >= kFirstMpiRegion || (seed % 3 == 0 && event.region == kPhaseA))
          idle += event.kind == EventKind::Enter ? 1 : -1;
      }
    }
    const Effort effort = effort_from_file(run, kExact);
    for (const Effort::Rank& rank : effort.ranks) CHECK(rank.time == expected[rank.rank]);
    for (std::size_t column = 0; column < effort.shown.size(); ++column)
      CHECK(effort.whole.by_rank[column] <= expected[effort.shown[column]]);
    const Effort totals = effort_from_file(run, {});
    for (const Effort::Rank& rank : totals.ranks) {
      if (totals.steps > 0) CHECK(rank.steps == effort.ranks[rank.rank].steps);
    }
    CHECK(static_cast<double>(totals.whole.total) == Approx(static_cast<double>(with_pauses)).margin(1000));
    for (const Effort& each : {effort, totals}) CHECK_THAT(effort_text(run, each), !Catch::Contains("nan"));
  }
}

}  // namespace tracefold::test::effort_test
