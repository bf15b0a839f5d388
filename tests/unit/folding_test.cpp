#include <catch2/catch.hpp>
#include <map>

#include "analysis/loop_nest.hpp"
#include "analysis/report.hpp"
#include "compression/merge.hpp"
#include "format/tfold/reader.hpp"
#include "format/tfold/trace_codec.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

SyntheticRun random_run(std::uint64_t seed) {
  return {1 + static_cast<int>(seed % 7), [seed](Script& script) { random_program(script, seed); }, seed % 3};
}

FoldedTrace merged(const SyntheticRun& run) {
  FoldedTrace trace;
  for (std::uint32_t rank = 0; rank < run.events.size(); ++rank) merge(trace, run.fold(rank));
  seal(trace);
  return trace;
}

std::size_t structure_bytes(const SyntheticRun& run) {
  const tfold::TraceBytes bytes = tfold::encode_trace(merged(run));
  return bytes.graph.size() + bytes.shapes.size() + bytes.values.size();
}

auto comparable(const Profile& profile) {
  std::map<RegionId, std::vector<std::uint64_t>> rows;
  for (const RegionTotals& totals : totals_by_region(profile)) {
    auto& row = rows[totals.region] = totals.counters;
    row.insert(row.end(), {totals.visits, totals.inclusive, totals.exclusive});
    row.insert(row.end(), totals.traffic.bytes.begin(), totals.traffic.bytes.end());
  }
  return rows;
}

}  // namespace

TEST_CASE("expanding a file gives exactly the calls of random nested programs") {
  const ScratchFolder folder;
  std::size_t events = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    const SyntheticRun run = random_run(seed);
    run.write_tfold(folder / "a.tfold");
    tfold::Reader reader{folder / "a.tfold"};
    REQUIRE(reader.definitions() == run.definitions);
    Profile direct{run.definitions.counters.size()};
    for (std::uint32_t rank = 0; rank < run.events.size(); ++rank) {
      REQUIRE((untimed(events_of(reader, rank)) == untimed(run.events[rank])));
      ProfileBuilder builder{direct.counter_count()};
      feed(run.events[rank], builder);
      direct.add(builder.profile());
      events += run.events[rank].size();
    }
    REQUIRE((comparable(profile_of(reader.trace(), direct.counter_count())) == comparable(direct)));
  }
  CHECK(events > 500'000);
}

TEST_CASE("exact timing keeps every timestamp and counter, and a bound holds for each") {
  const ScratchFolder folder;
  const Nanoseconds bound = GENERATE(0U, 1U, 100U, 1'000'000U);
  for (std::uint64_t seed = 1000; seed < 1030; ++seed) {
    CAPTURE(bound, seed);
    const SyntheticRun run = random_run(seed);
    run.write_tfold(folder / "a.tfold", {true, bound});
    tfold::Reader reader{folder / "a.tfold"};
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

TEST_CASE("structure does not grow with steps, even if tags rise and sizes cycle") {
  const auto size_for = [](int steps) {
    return structure_bytes(
        {2, [steps](Script& script) {
           for (int step = 0; step < steps; ++step) {
             script.call(1, op::SendStart{0, 1 - script.rank, step, 8L << (step % 5), step + 1});
             script.call(2, op::SendDone{step + 1});
             if (step % 20 == 19) script.call(3, op::Argument{0});
           }
         }});
  };
  CHECK(size_for(20000) <= size_for(200) + 6);
}

TEST_CASE("structure does not grow with ranks") {
  using Peer = std::function<std::int64_t(int rank, int ranks, int step)>;
  const Peer peer = GENERATE(Peer{[](int rank, int ranks, int) { return (rank + 1) % ranks; }},
                             Peer{[](int rank, int, int) { return rank == 0 ? op::kNullPeer : rank - 1; }},
                             Peer{[](int rank, int, int step) { return rank ^ (1 << step % 4); }},
                             Peer{[](int, int, int) { return 0; }});
  const auto size_for = [&peer](int ranks) {
    return structure_bytes({ranks, [&](Script& script) {
                              for (int step = 0; step < 40; ++step)
                                script.call(1, op::Send{0, peer(script.rank, ranks, step), 0, 8});
                            }});
  };
  CHECK(size_for(256) <= size_for(16) + 4);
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
  std::map<SiteId, std::vector<Shared<Histogram>>> after;
  for (const Step& step : trace.nodes[1].steps) after[step.site] = step.edges.front().timing;
  REQUIRE(after[1].size() == 1);
  CHECK(after[1].front().value.sum == 8 * 50 * 10);
  REQUIRE(after[2].size() == 2);
  CHECK(value_at(after[2], 5).mean() == 9000);
  CHECK(value_at(after[2], 5).max_location == 5);
  CHECK(value_at(after[2], 4).mean() == 1000);
}

TEST_CASE("functions whose definitions turn out equal keep their own streams") {
  const SyntheticRun run{1, [](Script& script) {
                           for (const RegionId region : {1U, 2U, 2U, 1U, 2U}) {
                             script.enter(region, region);
                             script.call(3, op::Argument{region});
                             script.leave();
                           }
                         }};
  Folder folder{0, [](RegionId /*region*/) { return false; }};
  feed(run.events.front(), folder);
  FoldedTrace trace;
  merge(trace, folder.finish(run.definitions, {0, {0, 1, 1, 3, 4, 5, 6}, {0, 1, 1, 3}, {}}));
  seal(trace);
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
  const FoldedTrace trace = merged(run);
  std::string text;
  for (const NestLine& line : loop_nest(trace.nodes[1], flow_counts(trace, 0)[1])) {
    text += std::string(line.depth, '>') +
            (line.step == 0 ? "loop" : std::to_string(trace.nodes[1].steps[line.step].site));
    text += ":" + std::to_string(line.count) + "/" + std::to_string(line.entries) + " ";
  }
  CHECK(text == "1:1/1 loop:10/1 >loop:30/10 >>2:30/30 >3:5/10 >4:10/10 5:1/1 ");
}

TEST_CASE("the loop nest of any program shows each visited step once") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const FoldedTrace trace = random_run(seed).fold(0);
    const FlowCounts counts = flow_counts(trace, 0);
    for (std::size_t node = 0; node < trace.nodes.size(); ++node) {
      std::vector<int> shown(trace.nodes[node].steps.size());
      for (const NestLine& line : loop_nest(trace.nodes[node], counts[node])) ++shown[line.step];
      shown.front() = 1;
      REQUIRE(shown == std::vector<int>(shown.size(), 1));
    }
  }
}
