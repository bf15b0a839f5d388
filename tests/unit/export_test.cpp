#include <catch2/catch.hpp>
#include <set>

#include "analysis/export/otf2_export.hpp"
#include "analysis/export/outline.hpp"
#include "analysis/messages/matching.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

constexpr TimingMode kExact{true, 0};
constexpr std::uint64_t kShortMargin = 60;
constexpr RegionId kCall = kFirstMpiRegion;

/// A run's export, read back.
struct Exported {
  ScratchFolder folder;
  std::vector<std::string> warnings;
  std::unique_ptr<EventSource> archive;

  Exported(const SyntheticRun& run, TimingMode timing, const Selection& selection = {}) {
    run.write_tfold(folder / "run.tfold", timing);
    warnings = export_otf2(open_trace(folder / "run.tfold"), selection, folder.path(), kShortMargin);
    archive = otf2::open(folder / "traces.otf2");
  }

  /// The sizes of the messages, each of which must be the same at both ends as a viewer pairs them.
  [[nodiscard]] std::multiset<std::int64_t> paired_sizes() const {
    const Messages messages = match_messages(*archive);
    CHECK(messages.counts.unmatched_sends + messages.counts.unmatched_receives +
              messages.counts.clock_violations ==
          0);
    std::vector<Events> events;
    events.reserve(messages.ends.size());
    for (std::uint32_t location = 0; location < messages.ends.size(); ++location)
      events.push_back(events_of(*archive, location));
    std::multiset<std::int64_t> sizes;
    for (std::size_t location = 0; location < events.size(); ++location) {
      for (const MessageEnd& end : messages.ends[location]) {
        if (end.send.location == kNone) continue;
        const std::uint64_t send = messages.ends[end.send.location][end.send.position].event;
        REQUIRE(events[end.send.location][send].values[3] == events[location][end.event].values[3]);
        sizes.insert(events[location][end.event].values[3]);
      }
    }
    return sizes;
  }
};

template <class Operation>
void timed_call(Script& script, SiteId site, const Operation& operation) {
  script.spend(100);
  script.call(site, operation);
}

void barrier(Script& script, Nanoseconds inside) {
  script.enter(kCall, 9);
  script.spend(inside);
  script.operation(EventKind::Collective, {kWorldComm, op::kAnyPeer, 0, 0, 0, 0, 0, 0, 0});
  script.leave();
}

constexpr Nanoseconds kStepTime = 1000;
constexpr Nanoseconds kRunStart = 1'000'000;

/// Each step's three messages have sizes of their own. They are posted in another order than they are sent,
/// and completed in a third.
void tangled_ring(Script& script) {
  const std::int64_t left = (script.rank + script.ranks - 1) % script.ranks;
  const std::int64_t right = (script.rank + 1) % script.ranks;
  for (std::int64_t step = 0; step < 200; ++step) {
    const std::int64_t first = 3 * step + 1;
    timed_call(script, 1, op::ReceiveStart{kWorldComm, op::kAnyPeer, 1, 999, first});
    timed_call(script, 2, op::ReceiveStart{kWorldComm, left, 0, 999, first + 1});
    timed_call(script, 3, op::ReceiveStart{kWorldComm, left, 0, 999, first + 2});
    timed_call(script, 4, op::Send{kWorldComm, right, 0, first + 1});
    timed_call(script, 5, op::Send{kWorldComm, right, 0, first + 2});
    timed_call(script, 6, op::Send{kWorldComm, right, 1, first});
    timed_call(script, 7, op::ReceiveDone{kWorldComm, left, 0, first + 2, first + 2});
    timed_call(script, 8, op::ReceiveDone{kWorldComm, left, 1, first, first});
    timed_call(script, 10, op::ReceiveDone{kWorldComm, left, 0, first + 1, first + 1});
    barrier(script, 100);
  }
}

std::size_t count_of(EventKind kind, EventSource& archive, std::uint32_t location) {
  return static_cast<std::size_t>(std::ranges::count(events_of(archive, location), kind, &StoredEvent::kind));
}

constexpr Nanoseconds kSleep = 100'000'000;
constexpr std::int64_t kSteps = 20'000;
enum class Exchange { Blocking, Nonblocking, Barrier, Broadcast };

/// The last rank starts late, and the others wait for it in their first step. A ring's messages have the
/// number of their step as their size.
SyntheticRun late_start(Exchange exchange) {
  return {3, [exchange](Script& script) {
            const std::int64_t left = (script.rank + 2) % 3;
            const std::int64_t right = (script.rank + 1) % 3;
            if (script.rank == 2) script.spend(kSleep);
            for (std::int64_t step = 1; step <= kSteps; ++step) {
              const auto wait_in = [&](const auto& operation) {
                script.spend(100);
                script.enter(kCall, 3);
                script.spend(step == 1 && script.rank != 2 ? kSleep + 1000 : 1000);
                const auto fields = fields_of(operation);
                script.operation(operation.kKind, {fields.begin(), fields.end()});
                script.leave();
              };
              if (exchange == Exchange::Barrier) {
                wait_in(op::Collective{kWorldComm, op::kAnyPeer, op::CollectiveKind::Barrier});
              } else if (exchange == Exchange::Broadcast) {
                wait_in(op::Collective{kWorldComm, 2, op::CollectiveKind::Bcast});
              } else if (exchange == Exchange::Blocking) {
                timed_call(script, 2, op::Send{kWorldComm, right, 0, step});
                wait_in(op::Receive{kWorldComm, left, 0, step, kSteps, 0});
              } else {
                timed_call(script, 1, op::ReceiveStart{kWorldComm, left, 0, kSteps, step});
                timed_call(script, 2, op::Send{kWorldComm, right, 0, step});
                wait_in(op::ReceiveDone{kWorldComm, left, 0, step, step});
              }
            }
          }};
}

}  // namespace

TEST_CASE("wherever a window cuts, it has the messages that lie in it and pairs them rightly") {
  const Nanoseconds cut = GENERATE(range<Nanoseconds>(50, kStepTime, 100));
  const Selection window{{}, kRunStart + 100 * kStepTime + cut, kRunStart + 110 * kStepTime + cut};
  std::multiset<std::int64_t> expected;
  for (std::int64_t step = 100; step <= 110; ++step) {
    const Nanoseconds start = kRunStart + static_cast<Nanoseconds>(step) * kStepTime;
    for (const auto& [size, sent, received] : {std::tuple{2, 400U, 900U}, {3, 500U, 700U}, {1, 600U, 800U}}) {
      if (window.has_time(start + sent) && window.has_time(start + received))
        expected.insert({3 * step + size, 3 * step + size});
    }
  }
  const Exported exported{{2, tangled_ring}, kExact, window};
  CHECK(exported.paired_sizes() == expected);
  CHECK(count_of(EventKind::Collective, *exported.archive, 1) == 10);
  CHECK(exported.warnings.size() == 1);
}

TEST_CASE("a window says so if a message that it cannot see may have been overtaken") {
  const SyntheticRun run{
      2, [](Script& script) {
        script.rank == 0 ? timed_call(script, 1, op::Send{kWorldComm, 1, 9, 8}) : script.spend(110);
        for (int step = 0; step < 1000; ++step) {
          if (script.rank == 0) timed_call(script, 2, op::Send{kWorldComm, 1, 0, 8});
          if (script.rank == 1) timed_call(script, 3, op::Receive{kWorldComm, 0, 0, 8, 8, 0});
        }
        if (script.rank == 1) timed_call(script, 4, op::Receive{kWorldComm, 0, 9, 8, 8, 0});
      }};
  const Exported exported{run, kExact, {{}, kRunStart + 80'000, kRunStart + 81'000}};
  // A cursor need not jump in so short a run, and then all 10 messages are known.
  CHECK((exported.paired_sizes().size() == 10 ||
         exported.warnings.back().find("under way") != std::string::npos));
}

TEST_CASE("ranks that land at different steps of a histogram file are lined up") {
  const SyntheticRun run{3, [](Script& script) {
                           script.spend(static_cast<Nanoseconds>(script.rank) * 7300);
                           tangled_ring(script);
                           script.spend(static_cast<Nanoseconds>(2 - script.rank) * 7300);
                         }};
  const Nanoseconds from = kRunStart + GENERATE(range<Nanoseconds>(120'000, 121'000, 170));
  const Exported exported{run, {}, {{}, from, from + 20 * kStepTime}};
  CHECK(exported.paired_sizes().size() >= 3 * 3 * 17);
  const std::size_t barriers = count_of(EventKind::Collective, *exported.archive, 0);
  CHECK(barriers >= 18);
  CHECK(count_of(EventKind::Collective, *exported.archive, 2) == barriers);
}

TEST_CASE("in a window of a histogram file, ranks wait for one that has not started yet") {
  const Exchange exchange =
      GENERATE(Exchange::Blocking, Exchange::Nonblocking, Exchange::Barrier, Exchange::Broadcast);
  const Nanoseconds from = GENERATE(Nanoseconds{0}, kRunStart + kSleep / 2);
  const Exported exported{late_start(exchange), {}, {{}, from, kRunStart + kSleep * 3 / 4}};
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    // Rank 1 gets rank 0's first message, and so comes to the second step.
    const std::size_t most_calls = rank == 2 ? 0 : 3 * (rank + 1);
    CHECK(count_of(EventKind::Enter, *exported.archive, rank) <= 1 + most_calls);
  }
  CHECK(count_of(EventKind::Enter, *exported.archive, 0) >= 2);
  CHECK_THAT(exported.warnings.at(0), Catch::EndsWith("not measured"));
}

TEST_CASE("after a late start, a window of a histogram file is full and at the right step") {
  const Exchange exchange =
      GENERATE(Exchange::Blocking, Exchange::Nonblocking, Exchange::Barrier, Exchange::Broadcast);
  const Nanoseconds step = exchange == Exchange::Nonblocking ? 1300
                           : exchange == Exchange::Blocking  ? 1200
                                                             : 1100;
  const Nanoseconds from = kRunStart + kSleep + 5000 * step;
  const Exported exported{late_start(exchange), {}, {{}, from, from + 1000 * step}};
  if (exchange == Exchange::Barrier || exchange == Exchange::Broadcast) {
    CHECK(count_of(EventKind::Collective, *exported.archive, 0) == Approx(1000).margin(20));
  } else {
    const std::multiset<std::int64_t> sizes = exported.paired_sizes();
    REQUIRE(sizes.size() == Approx(3 * 1000).margin(60));
    CHECK(*sizes.begin() == Approx(5000).margin(100));
  }
  CHECK_THAT(exported.warnings.at(0), Catch::EndsWith("not measured"));
}

TEST_CASE("ranks that are moved back are not read up to their own time") {
  const ScratchFolder folder;
  late_start(GENERATE(Exchange::Blocking, Exchange::Barrier)).write_tfold(folder / "run.tfold");
  const Nanoseconds from = kRunStart + kSleep + 5'000'000;
  const Outline outline = outline_of(
      open_trace(folder / "run.tfold"), {{}, from, from + 10'000},
      {.jump_to = from - 10'000, .stop_at = from + 20'000, .moves_back = true, .most_events = 1000},
      folder.path());
  for (const auto& [id, lane] : outline.lanes) CHECK(lane.sends_before - lane.receives_before <= 3);
  for (const auto& [comm, series] : outline.series) CHECK(series.before.at(0) == series.before.at(2));
  for (const Outline::Passage& passage : outline.passages) CHECK(passage.events <= 1000);
}

TEST_CASE("synthesized times keep the recorded duration") {
  // Either one rank is slow and the others wait for it, or all are slow together and nobody waits.
  const bool are_slow_together = GENERATE(false, true);
  const SyntheticRun run{8, [&](Script& script) {
                           for (int step = 0; step < 800; ++step) {
                             const bool is_slow = step % 8 == (are_slow_together ? 0 : script.rank);
                             script.spend(is_slow ? 100'000 : 10'000);
                             barrier(script, is_slow || are_slow_together ? 1000 : 91'000);
                           }
                         }};
  const Exported exported{run, {}};
  CHECK(to_seconds(exported.archive->definitions().wall_time()) ==
        Approx(to_seconds(run.definitions.wall_time())).epsilon(0.03));
  if (!are_slow_together) CHECK_THAT(exported.warnings.at(0), !Catch::Contains("shortened"));
}

TEST_CASE("a cancelled send is not waited for, and does not stand in for a later one") {
  const SyntheticRun run{2, [](Script& script) {
                           if (script.rank == 1)
                             return timed_call(script, 1, op::Receive{kWorldComm, 0, 0, 8, 8, 0});
                           timed_call(script, 2, op::SendStart{kWorldComm, 1, 0, 4, 1});
                           timed_call(script, 3, op::Cancelled{1});
                           script.spend(50'000);
                           timed_call(script, 4, op::Send{kWorldComm, 1, 0, 8});
                         }};
  CHECK(Exported{run, {}}.paired_sizes() == std::multiset<std::int64_t>{8});
}

TEST_CASE("receives that wait for each other, or for nobody, do not hang an export") {
  const SyntheticRun run{2, [](Script& script) {
                           timed_call(script, 1, op::Receive{kWorldComm, 1 - script.rank, 0, 8, 8, 0});
                           timed_call(script, 2, op::Send{kWorldComm, 1 - script.rank, 0, 8});
                           if (script.rank == 0)
                             timed_call(script, 3, op::Receive{kWorldComm, 1, 77, 8, 8, 0});
                           if (script.rank == 1) barrier(script, 10);
                         }};
  const Exported exported{run, {}};
  CHECK(exported.archive->definitions().event_count() == run.definitions.event_count());
  CHECK_THAT(exported.warnings.at(0), Catch::Contains("1 receives or collectives could not be put after"));
}

TEST_CASE("a jumble of messages and collectives is exported whole, and in excerpts") {
  const std::uint64_t seed = GENERATE(range<std::uint64_t>(0, 12));
  const SyntheticRun run{
      3, [seed](Script& script) {
        Random random{seed * 10 + static_cast<std::uint64_t>(script.rank)};
        for (std::int64_t request = 1; request < 300; ++request) {
          const std::int64_t comm = 2 * random.between(0, 1);
          const std::int64_t peer = random.between(0, 2);
          const std::int64_t tag = random.between(0, 1);
          const std::int64_t earlier = random.between(std::max<std::int64_t>(request - 9, 1), request);
          const op::Collective call{comm, peer, static_cast<op::CollectiveKind>(random.between(0, 2))};
          switch (random.below(8)) {
            case 0: timed_call(script, 1, op::SendStart{comm, peer, tag, 8, request}); break;
            case 1: timed_call(script, 2, op::ReceiveStart{comm, peer, tag, 8, request}); break;
            case 2: timed_call(script, 3, op::ReceiveDone{comm, peer, tag, 8, earlier}); break;
            case 3: timed_call(script, 4, op::Receive{comm, peer, tag, 8, 8, 0}); break;
            case 4: timed_call(script, 5, op::Cancelled{earlier}); break;
            case 5: timed_call(script, 6, op::CollectiveStart{call, request}); break;
            case 6: timed_call(script, 7, op::CollectiveDone{comm, peer, call.kind, 0, 0, earlier}); break;
            default: timed_call(script, 8, call);
          }
        }
      }};
  const TimingMode timing = seed % 2 == 0 ? kExact : TimingMode{};
  CHECK(count_of(EventKind::Enter, *Exported{run, timing}.archive, 0) == 300);
  const Exported excerpt{run, timing, {{true, true, seed % 3 == 0}, kRunStart + 15'000, kRunStart + 25'000}};
  const MessageCounts counts = match_messages(*excerpt.archive).counts;
  CHECK(counts.unmatched_sends + counts.unmatched_receives == 0);
}
