#include <catch2/catch.hpp>
#include <map>

#include "analysis/loops/loop_nest.hpp"
#include "analysis/report/report.hpp"
#include "compression/adoption.hpp"
#include "compression/expander.hpp"
#include "compression/merge.hpp"
#include "compression/merger.hpp"
#include "format/tfold/reader.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

FoldedTrace merged(const SyntheticRun& run) {
  FoldedTrace trace;
  for (std::uint32_t rank = 0; rank < run.events.size(); ++rank) merge(trace, run.fold(rank).front());
  seal(trace, run.definitions.regions);
  return trace;
}

/// Each line as its depth, its site, its count, its entries and its period.
std::string nest_text(const SyntheticRun& run) {
  const FoldedTrace trace = merged(run);
  std::string text;
  for (const NestLine& line : loop_nest(trace.nodes[1], flow_counts(trace, 0)[1], 0)) {
    text += std::string(line.depth, '>') +
            (line.step == 0 ? "loop" : std::to_string(trace.nodes[1].steps[line.step].site));
    text += ":" + std::to_string(line.count) + "/" + std::to_string(line.entries) +
            (line.period > 1 ? "%" + std::to_string(line.period) + " " : " ");
  }
  return text;
}

auto comparable(const Profile& profile, bool with_times = true) {
  std::map<RegionId, std::vector<std::uint64_t>> rows;
  for (const RegionTotals& totals : totals_by_region(profile)) {
    auto& row = rows[totals.region] = {totals.visits};
    row.insert(row.end(), totals.traffic.bytes.begin(), totals.traffic.bytes.end());
    if (!with_times) continue;
    row.insert(row.end(), {totals.inclusive, totals.exclusive});
    row.insert(row.end(), totals.counters.begin(), totals.counters.end());
  }
  return rows;
}

}  // namespace

TEST_CASE("expanding a file gives exactly the calls of random nested programs") {
  const ScratchFolder folder;
  std::size_t events = 0;
  std::size_t spilt_runs = 0;
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    const SyntheticRun run = random_run(seed);
    run.write_tfold(folder / "a.tfold");
    tfold::Reader reader{folder / "a.tfold"};
    REQUIRE(reader.definitions() == run.definitions);
    spilt_runs += reader.part_count() > 1 ? 1 : 0;
    Profile direct{run.definitions.counters.size()};
    Profile dealt_out{direct.counter_count()};
    const std::vector<Profile> by_location = reader.location_profiles();
    for (std::uint32_t rank = 0; rank < run.events.size(); ++rank) {
      REQUIRE((untimed(events_of(reader, rank)) == untimed(run.events[rank])));
      ProfileBuilder builder{direct.counter_count()};
      feed(run.events[rank], builder);
      direct.add(builder.profile());
      dealt_out.add(by_location[rank]);
      REQUIRE((comparable(by_location[rank], false) == comparable(builder.profile(), false)));
      events += run.events[rank].size();
    }
    REQUIRE((comparable(reader.profile()) == comparable(direct)));
    REQUIRE((comparable(dealt_out) == comparable(direct)));
  }
  CHECK(events > 100'000);
  CHECK(spilt_runs > 10);
}

TEST_CASE("exact timing keeps every timestamp and counter, and a bound holds for each") {
  const ScratchFolder folder;
  const Nanoseconds bound = GENERATE(0U, 1U, 100U, 1'000'000U);
  for (std::uint64_t seed = 1000; seed < 1015; ++seed) {
    CAPTURE(bound, seed);
    const SyntheticRun run = random_run(seed);
    run.write_tfold(folder / "a.tfold", {true, bound});
    tfold::Reader reader{folder / "a.tfold"};
    Profile direct{run.definitions.counters.size()};
    for (const Events& events : run.events) {
      ProfileBuilder builder{direct.counter_count()};
      feed(events, builder);
      direct.add(builder.profile());
    }
    REQUIRE((comparable(reader.profile()) == comparable(direct)));
    Profile dealt_out{direct.counter_count()};
    for (const Profile& own : reader.location_profiles()) dealt_out.add(own);
    REQUIRE((comparable(dealt_out) == comparable(direct)));
    for (std::uint32_t rank = 0; rank < run.events.size(); ++rank) {
      Events back = events_of(reader, rank);
      REQUIRE(back.size() == run.events[rank].size());
      REQUIRE(std::ranges::is_sorted(back, {}, &StoredEvent::time));
      for (std::size_t i = 0; i < back.size(); ++i) {
        const Nanoseconds truth = run.events[rank][i].time;
        if (back[i].time + bound >= truth && back[i].time <= truth + bound) back[i].time = truth;
        // Both ends of a pause are within the bound, and it is rounded down to whole steps.
        const StoredEvent& original = run.events[rank][i];
        if (bound > 0 && back[i].pause <= original.pause && back[i].pause + 4 * bound >= original.pause) {
          back[i].pause = original.pause;
          back[i].pause_is_last = original.pause_is_last;
        }
      }
      REQUIRE((back == run.events[rank]));
    }
  }
}

TEST_CASE("a delta has one histogram for each path, and a slow rank keeps its own") {
  const SyntheticRun run{8, [](Script& script) {
                           for (int step = 0; step < 100; ++step) {
                             script.call(step % 2 == 0 ? 1 : 2, op::Argument{0});
                             script.spend(step % 2 == 0 ? 10 : (script.rank == 5 ? 9000 : 1000));
                             script.call(3, op::Argument{0});
                           }
                         }};
  const FoldedTrace trace = merged(run);
  std::map<SiteId, Variants<Histogram>> after;
  for (const Step& step : trace.nodes[1].steps) after[step.site] = step.edges.front().timing;
  REQUIRE(after[1].values.size() == 1);
  CHECK(after[1].values.front().sum == 8 * 50 * 10);
  REQUIRE(after[2].values.size() == 2);
  CHECK(after[2].at(5).mean() == 9000);
  CHECK(after[2].at(5).max_location == 5);
  CHECK(after[2].at(4).mean() == 1000);
}

TEST_CASE("ranks that are too unlike to merge in bounded memory are set aside, and none is lost") {
  const SyntheticRun run{16, [](Script& script) {
                           Random random{static_cast<std::uint64_t>(script.rank)};
                           for (int step = 0; step < 1000; ++step) script.call(1, op::Argument{random.any()});
                         }};
  std::vector<FoldedTrace> parts;
  Merger merger{[&parts](FoldedTrace trace) { parts.push_back(std::move(trace)); }, 40'000};
  for (std::uint32_t rank = 0; rank < 16; ++rank) merger.add(run.fold(rank).front());
  CHECK(merger.take().members.empty());
  REQUIRE(parts.size() == 4);
  for (std::uint32_t rank = 0; rank < 16; ++rank)
    CHECK(parts[rank / 4].member(rank).events == run.events[rank].size());
}

TEST_CASE("functions whose definitions turn out equal keep their own streams") {
  const SyntheticRun run{1, [](Script& script) {
                           for (const RegionId region : {1U, 2U, 2U, 1U, 2U}) {
                             script.enter(region, region);
                             script.call(3, op::Argument{region});
                             script.leave();
                           }
                         }};
  Folder folder{{0, [](RegionId /*region*/) { return false; }}};
  feed(run.events.front(), folder);
  FoldedTrace trace = folder.finish();
  adopt(trace, {0, {0, 1, 1, 3, 4, 5, 6}, {0, 1, 1, 3}, {}}, {}, 0);
  Expander expander{trace, run.definitions, 0, Expander::Times::None};
  std::vector<std::int64_t> values;
  for (Event event; expander.next(event);)
    values.insert(values.end(), event.values().begin(), event.values().end());
  CHECK(values == std::vector<std::int64_t>{1, 2, 2, 1, 2});
}

TEST_CASE("the loop nest shows loops inside loops, in order") {
  const SyntheticRun run{1, [](Script& script) {
                           script.call(1, op::Argument{0});
                           for (int outer = 0; outer < 10; ++outer) {
                             for (int inner = 0; inner < 3; ++inner) script.call(2, op::Argument{0});
                             if (outer % 2 == 0) script.call(3, op::Argument{0});
                             script.call(4, op::Argument{0});
                           }
                           script.call(5, op::Argument{0});
                         }};
  CHECK(nest_text(run) == "1:1/1 loop:10/1 >loop:30/10 >>2:30/30 >3:5/10%2 >4:10/10 5:1/1 ");
}

TEST_CASE("periodic work shows as nested loops, or else as a branch with its period") {
  const auto nest_for = [](int phase) {
    return nest_text({1, [phase](Script& script) {
                        for (int step = phase; step < 1000 + phase; ++step) {
                          for (int side = 0; side < 2; ++side) script.call(1, op::Argument{0});
                          script.call(2, op::Argument{0});
                          if (step % 20 == 0) script.call(3, op::Argument{0});
                          if (step % 100 == 0) script.call(4, op::Argument{0});
                        }
                      }});
  };
  CHECK(nest_for(1) ==
        "loop:10/1 >loop:50/10 >>loop:1000/50 >>>loop:2000/1000 >>>>1:2000/2000 >>>2:1000/1000 >>3:50/50 "
        ">4:10/10 ");
  CHECK(nest_for(0) ==
        "loop:1000/1 >loop:2000/1000 >>1:2000/2000 >2:1000/1000 >3:50/1000%20 >4:10/1000%100 ");
}

TEST_CASE("the loop nest of any program shows each visited step once") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const FoldedTrace trace = random_run(seed).fold(0).back();
    const FlowCounts counts = flow_counts(trace, 0);
    for (std::size_t node = 0; node < trace.nodes.size(); ++node) {
      std::vector<int> shown(trace.nodes[node].steps.size());
      for (const NestLine& line : loop_nest(trace.nodes[node], counts[node], 0)) ++shown[line.step];
      shown.front() = 1;
      REQUIRE(shown == std::vector<int>(shown.size(), 1));
    }
  }
}
