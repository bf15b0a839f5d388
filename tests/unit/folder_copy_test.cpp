// Copies of a live folder, and going on from one.
#include <catch2/catch.hpp>
#include <map>
#include <numeric>

#include "analysis/report/report.hpp"
#include "compression/adoption.hpp"
#include "format/tfold/reader.hpp"
#include "format/tfold/writer.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

struct Recorder {
  explicit Recorder(const SyntheticRun& run)
      : events{run.events.front()},
        folder{{run.definitions.counters.size(), [](RegionId region) { return region >= kFirstMpiRegion; },
                run.folding_memory, &spilled}} {}

  /// One by one, so that spills come at the same events however the feeding is cut.
  void feed_until(std::size_t end) {
    for (; fed < std::min(end, events.size()); ++fed) feed({events[fed]}, folder);
  }
  void settle() {
    while (!folder.settle()) continue;
  }
  void finish_copy() {
    while (!folder.continue_copy()) continue;
  }
  BlockStore copy_at_once() {
    BlockStore copy;
    settle();
    folder.start_copy(copy);
    finish_copy();
    return copy;
  }

  const Events& events;
  std::size_t fed = 0;
  BlockStore spilled;
  Folder folder;
};

std::vector<FoldedTrace> stretches_in(const std::vector<BlockStore>& stores) {
  std::vector<FoldedTrace> traces;
  for (BlockStore store : stores) {
    for (PieceReader in{store}; !in.at_end();) traces.push_back(Folder::read(in));
  }
  return traces;
}

std::vector<FoldedTrace> final_traces(Recorder& recorder) {
  recorder.feed_until(SIZE_MAX);
  recorder.folder.close();
  return recorder.folder.has_spilled() ? stretches_in({recorder.spilled})
                                       : std::vector{recorder.folder.finish()};
}

SyntheticRun one_rank(std::uint64_t seed) {
  SyntheticRun run{1, [seed](Script& script) { random_program(script, seed); }, seed % 3};
  if (seed % 2 == 1) run.folding_memory = 100'000;
  return run;
}

void write(const std::filesystem::path& path, const SyntheticRun& run, std::vector<FoldedTrace> traces,
           TimingMode timing = {}) {
  const auto counting = [](std::size_t size) {
    std::vector<std::uint32_t> numbers(size);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  };
  const std::size_t counters = run.definitions.counters.size();
  const std::vector<Membership> memberships(3, membership_in(run.definitions.communicators.front(), 0));
  for (FoldedTrace& trace : traces)
    adopt(trace, {0, counting(kRegionCount), counting(kSiteCount), counting(counters)}, memberships,
          counters);
  const auto next = [&traces, given = std::size_t{0}]() mutable {
    return given < traces.size() ? std::optional{std::move(traces[given++])} : std::nullopt;
  };
  const std::array<tfold::Recording, 1> own{{{0,
                                              run.events.front().front().time,
                                              counters > 0,
                                              true,
                                              next,
                                              std::bind_front(run.event_feed(), 0),
                                              {}}}};
  SoloTeam team;
  tfold::write(path, team, run.definitions, timing, own);
}

}  // namespace

TEST_CASE("a copy is of its first moment, whatever comes between its slices, and changes nothing") {
  int spills_during_copies = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    const SyntheticRun run = one_rank(seed);
    Random random{seed};
    Recorder slow{run};
    Recorder quick{run};
    Recorder uncopied{run};
    while (slow.fed < slow.events.size()) {
      slow.feed_until(slow.fed + random.below(slow.events.size() / 3 + 2));
      quick.feed_until(slow.fed);
      uncopied.feed_until(slow.fed);
      uncopied.settle();
      BlockStore copy;
      slow.settle();
      slow.folder.start_copy(copy);
      const BlockStore expected = quick.copy_at_once();
      const bool had_spilled = slow.folder.has_spilled();
      do {
        slow.feed_until(slow.fed + random.below(slow.events.size() / 8 + 2));
        if (slow.fed == slow.events.size()) slow.folder.close();
      } while (!slow.folder.continue_copy());
      spills_during_copies += slow.folder.has_spilled() != had_spilled ? 1 : 0;
      REQUIRE((stretches_in({copy}) == stretches_in({expected})));
    }
    REQUIRE((final_traces(slow) == final_traces(uncopied)));
  }
  CHECK(spills_during_copies > 3);
}

TEST_CASE("earlier stretches, a copy and a resumed folder make the whole trace") {
  const ScratchFolder scratch;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const SyntheticRun run = one_rank(seed);
    const Events& events = run.events.front();
    Recorder killed{run};
    killed.feed_until(seed < 2 ? seed * events.size() : Random{seed}.below(events.size()));
    const BlockStore copy = killed.copy_at_once();
    Recorder heir{run};
    heir.folder.resume(killed.folder.resumption());
    heir.fed = killed.fed;
    heir.feed_until(SIZE_MAX);
    heir.folder.close();
    const bool is_exact = seed % 4 < 2;
    write(scratch / "a.tfold", run, stretches_in({killed.spilled, copy, heir.spilled}), {is_exact, 0});

    tfold::Reader reader{scratch / "a.tfold"};
    REQUIRE((is_exact ? events_of(reader, 0) == events : untimed(events_of(reader, 0)) == untimed(events)));
    ProfileBuilder direct{run.definitions.counters.size()};
    feed(events, direct);
    const auto rows = [](const Profile& profile) {
      std::map<RegionId, std::vector<std::uint64_t>> by_region;
      for (const RegionTotals& totals : totals_by_region(profile)) {
        auto& row = by_region[totals.region] = {totals.visits, totals.inclusive, totals.exclusive};
        row.insert(row.end(), totals.traffic.bytes.begin(), totals.traffic.bytes.end());
        row.insert(row.end(), totals.counters.begin(), totals.counters.end());
      }
      return by_region;
    };
    REQUIRE((rows(reader.profile()) == rows(direct.profile())));
  }
}

TEST_CASE("a long stream is copied in small pieces while it grows") {
  Random random{1};
  const SyntheticRun run{1, [&random](Script& script) {
                           for (int i = 0; i < 60'000; ++i)
                             script.operation(EventKind::Argument, {random.any()});
                         }};
  Recorder recorder{run};
  recorder.feed_until(30'000);
  const BlockStore expected = recorder.copy_at_once();
  BlockStore copy;
  recorder.folder.start_copy(copy);
  CHECK_THROWS_AS(recorder.folder.start_copy(copy), Error);
  for (std::size_t slices = 0; !recorder.folder.continue_copy(); recorder.feed_until(recorder.fed + 2000))
    REQUIRE(copy.blocks.size() <= ++slices);
  CHECK(std::ranges::max(copy.blocks, {}, &Bytes::size).size() <= 32 * 1024);
  CHECK((stretches_in({copy}) == stretches_in({expected})));
}

TEST_CASE("a damaged stretch is refused, or can be written") {
  const ScratchFolder scratch;
  int refused = 0;
  int written = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const SyntheticRun run = one_rank(seed);
    Recorder recorder{run};
    recorder.feed_until(300);
    const BlockStore copy = recorder.copy_at_once();
    Bytes whole;
    BlockStore bytewise;
    for (const Bytes& block : copy.blocks) whole.insert(whole.end(), block.begin(), block.end());
    for (const std::uint8_t byte : whole) bytewise.append({&byte, 1});
    REQUIRE((stretches_in({bytewise}) == stretches_in({copy})));
    Random random{seed};
    for (int round = 0; round < 40; ++round) {
      Bytes bytes = whole;
      const auto at = bytes.begin() + static_cast<std::ptrdiff_t>(random.below(bytes.size()));
      if (round % 4 == 0) {
        bytes.insert(at, 1 + random.below(9), 0xff);
      } else {
        *at = static_cast<std::uint8_t>(round % 4 == 1 ? random.below(256) : random.below(4));
      }
      BlockStore damaged;
      damaged.append(bytes);
      try {
        write(scratch / "a.tfold", run, stretches_in({damaged}));
        ++written;
      } catch (const Error&) {
        ++refused;
      }
    }
    BlockStore cut;
    cut.append(ByteSpan{whole}.first(1 + random.below(whole.size() - 1)));
    CHECK_THROWS_AS(stretches_in({cut}), Error);
  }
  CHECK(refused > 400);
  CHECK(written > 100);
}
