#include "analysis/messages/matching.hpp"

#include <catch2/catch.hpp>

#include "analysis/messages/causal_clock.hpp"
#include "model/operations.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

Messages messages_of(int ranks, const std::function<void(Script&)>& program) {
  const SyntheticRun run{ranks, program};
  RunSource source{run};
  return match_messages(source);
}

}  // namespace

TEST_CASE("receives match in the order of their posting, and a cancelled send matches nothing") {
  const Messages messages = messages_of(2, [](Script& script) {
    if (script.rank == 0) {
      script.call(1, op::SendStart{0, 1, 5, 8, 1});
      script.call(1, op::Cancelled{1});
      for (int i = 0; i < 3; ++i) script.call(1, op::Send{0, 1, 5, 8});
      return;
    }
    for (const std::int64_t request : {1, 2}) script.call(1, op::ReceiveStart{0, 0, 5, 8, request});
    for (const std::int64_t request : {2, 1}) script.call(1, op::ReceiveDone{0, 0, 5, 8, request});
    script.call(1, op::Receive{0, 0, 6, 8, 8, 0});
  });
  CHECK(messages.ends[1][0].send.position == 2);
  CHECK(messages.ends[1][1].send.position == 1);
  CHECK(messages.counts.matched == 2);
  CHECK(messages.counts.unmatched_sends == 1);
  CHECK(messages.counts.unmatched_receives == 1);
}

TEST_CASE("cancelling a request does not cancel others that had its number") {
  const Messages messages = messages_of(1, [](Script& script) {
    for (int round = 0; round < 2; ++round) {
      script.call(1, op::SendStart{0, 0, 5, 8, 1});
      script.call(1, op::Receive{0, 0, 5, 8, 8, 0});
      script.call(1, op::SendDone{1});
      script.call(1, op::SendStart{0, 0, 5, 8, 1});
      script.call(1, op::Cancelled{1});
      script.call(1, op::ReceiveStart{0, 0, 5, 8, 1});
      script.call(1, op::Cancelled{1});
    }
  });
  CHECK(messages.counts.matched == 2);
  CHECK(messages.counts.unmatched_sends + messages.counts.unmatched_receives == 0);
}

TEST_CASE("with any clocks, the causal clock puts receives after sends and keeps each rank's order") {
  constexpr int kRanks = 5;
  const auto seed = GENERATE(range(0U, 20U));
  const Messages messages = messages_of(kRanks, [seed](Script& script) {
    Random pairs{seed};
    Random delays{seed * 10 + static_cast<unsigned>(script.rank)};
    for (int message = 0; message < 300; ++message) {
      const std::int64_t from = pairs.between(0, kRanks - 1);
      const std::int64_t to = pairs.between(0, kRanks - 1);
      script.spend(delays.below(100'000));
      if (script.rank == from) script.call(1, op::Send{0, to, 0, 1});
      if (script.rank == to) script.call(1, op::Receive{0, from, 0, 1, 1, 0});
    }
  });
  REQUIRE(messages.counts.clock_violations > 0);
  const CausalClock clock{messages};
  const auto time_at = [&](MessageEnd::Place place) {
    const MessageEnd& end = messages.ends[place.location][place.position];
    return clock.corrected(place.location, end.event, end.time);
  };
  for (std::uint32_t location = 0; location < kRanks; ++location) {
    for (std::size_t position = 0; position < messages.ends[location].size(); ++position) {
      const MessageEnd::Place send = messages.ends[location][position].send;
      if (send.location != kNone) REQUIRE(time_at({location, position}) >= time_at(send));
      if (position > 0) REQUIRE(time_at({location, position}) >= time_at({location, position - 1}));
    }
  }
}

TEST_CASE("messages that wait for each other in a circle are an error") {
  const Messages messages = messages_of(2, [](Script& script) {
    script.call(1, op::Receive{0, 1 - script.rank, 0, 1, 1, 0});
    script.call(1, op::Send{0, 1 - script.rank, 0, 1});
  });
  CHECK_THROWS_WITH(CausalClock{messages}, Catch::Contains("cannot be put in order"));
}
