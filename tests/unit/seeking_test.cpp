#include <catch2/catch.hpp>

#include "format/tfold/event_cursor.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

Events rest_of(auto& cursor, std::size_t most = SIZE_MAX) {
  EventStore store;
  for (Event event; store.events.size() < most && cursor.next(event);) store.consume({&event, 1});
  return std::move(store.events);
}

Prefix prefix_of(std::span<const StoredEvent> events) {
  Prefix prefix;
  for (const StoredEvent& event : events)
    prefix.add({0, event.values.data(), event.region, event.site, event.kind});
  return prefix;
}

}  // namespace

TEST_CASE("after a seek, the rest of the events and the counts of those before are right") {
  const ScratchFolder folder;
  const bool exact = GENERATE(false, true);
  std::size_t skipped = 0;
  for (std::uint64_t seed = 2000; seed < 2040; ++seed) {
    CAPTURE(exact, seed);
    const SyntheticRun run = random_run(seed);
    run.write_tfold(folder / "a.tfold", {exact, 0});
    const tfold::Reader reader{folder / "a.tfold"};
    const Events& all = run.events.back();
    Random random{seed};
    for (int round = 0; round < 4; ++round) {
      const Nanoseconds time = all[random.below(all.size())].time;
      tfold::EventCursor cursor{reader, static_cast<std::uint32_t>(run.events.size() - 1)};
      const Prefix prefix = cursor.seek(time);
      const Events rest = rest_of(cursor);
      const std::span before{all.data(), all.size() - rest.size()};
      const Events expected{all.end() - std::ssize(rest), all.end()};
      REQUIRE((exact ? rest == expected : untimed(rest) == untimed(expected)));
      REQUIRE((prefix == prefix_of(before)));
      REQUIRE((!exact || before.empty() || before.back().time <= time));
      skipped += before.size();
    }
  }
  CHECK(skipped > 10'000);
}

TEST_CASE("skipping takes no longer for more passes") {
  // Few passes are folded, and their count is then raised to what no test could expand.
  constexpr std::int64_t kHundreds = 1'000'000'000'000;
  const SyntheticRun run{
      2, [](Script& script) {
        for (int step = 0; step < 700; ++step) {
          for (int side = 0; side < 3; ++side) {
            script.call(1, op::SendStart{std::int64_t{side % 2} * 2, side % 2, step, 8, 3 * step + side + 1});
            script.call(2, op::SendDone{3 * step + side + 1});
          }
        }
      }};
  FoldedTrace trace = run.fold(0).front();
  ByteWriter shape;
  shape.number(Pattern::run_of(300 * kHundreds - 1));
  shape.number(Pattern::run_of(1));
  trace.nodes[1].steps[2].branch.values.front().pattern.shape = shape.take();
  trace.members.front().events = 2 + 6 * 300 * kHundreds;

  Expander expander{trace, run.definitions, 0, Expander::Times::None};
  Prefix prefix;
  constexpr std::int64_t kSteps = 37 * kHundreds;
  expander.skip_events(1 + 18 * kSteps + 6 + 1, prefix);
  CHECK(rest_of(expander, 1).front().values == std::vector<std::int64_t>{2, 1, kSteps, 8, 3 * kSteps + 2});
  CHECK(prefix.open_calls == std::vector<Prefix::Call>{{0, kUnknownSite}, {kFirstMpiRegion, 1}});
  CHECK(prefix.operations ==
        std::map<Prefix::Channel, std::uint64_t>{{{Prefix::Role::Send, 0, 0}, 2 * kSteps + 1},
                                                 {{Prefix::Role::Send, 2, 1}, kSteps}});
}
