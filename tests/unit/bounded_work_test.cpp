// What keeps a thread's memory and its pauses small.
#include <catch2/catch.hpp>
#include <map>

#include "compression/event_log.hpp"
#include "compression/event_log_reader.hpp"
#include "format/spool/spool.hpp"
#include "model/support/gradual_map.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

Bytes random_bytes(Random& random, std::size_t size) {
  Bytes bytes(size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.any());
  return bytes;
}

/// Feeds a folder call by call, and keeps the most that it spilled during one.
class SpillWatch final : public BlockSink {
 public:
  explicit SpillWatch(std::size_t memory) : folder{{0, [](RegionId) { return false; }, memory, this}} {
    add(EventKind::Enter);
  }

  void append(ByteSpan block) override {
    store.append(block);
    most_at_once = std::max(most_at_once, at_once_ += block.size());
  }
  void add(EventKind kind, RegionId region = 0, std::int64_t value = 0) {
    at_once_ = 0;
    const Event event{.time = ++events * 100,
                      .data = &value,
                      .region = region,
                      .kind = kind,
                      .size = static_cast<std::uint8_t>(is_operation(kind) ? 1 : 0)};
    folder.consume({&event, 1});
  }

  Folder folder;
  BlockStore store;
  std::size_t most_at_once = 0;
  std::uint64_t events = 0;

 private:
  std::size_t at_once_ = 0;
};

}  // namespace

TEST_CASE("a spill is spread over many drains, and loses no event") {
  const bool has_many_paths = GENERATE(true, false);
  Random random{3};
  SpillWatch watch{Folder::kDefaultMemory};
  for (RegionId call = 0; call < (has_many_paths ? 30'000U : 1'000'000U); ++call) {
    if (has_many_paths) {
      watch.add(EventKind::Enter, call);
      watch.add(EventKind::Leave, call);
    } else {
      watch.add(EventKind::Argument, 0, random.any());
    }
  }
  CHECK(watch.most_at_once > 0);
  CHECK(watch.most_at_once <= 32 * 1024);
  watch.add(EventKind::Leave);
  watch.folder.close();
  std::uint64_t events = 0;
  int stretches = 0;
  for (PieceReader in{watch.store}; !in.at_end(); ++stretches)
    events += Folder::read(in).members.front().events;
  CHECK(stretches > 2);
  CHECK(events == watch.events);
}

TEST_CASE("a loop over 5,000 call paths does not spill by default") {
  SpillWatch watch{Folder::kDefaultMemory};
  for (RegionId call = 0; call < 100 * 5000; ++call) {
    watch.add(EventKind::Enter, call % 5000);
    watch.add(EventKind::Leave, call % 5000);
  }
  CHECK(!watch.folder.has_spilled());
}

TEST_CASE("a gradual map finds every key, and moves only a few for each new one") {
  static std::size_t hashes = 0;
  struct CountedHash {
    std::uint64_t operator()(std::uint64_t key) const {
      ++hashes;
      return mix_hash(0, key);
    }
  };
  GradualMap<std::uint64_t, int, CountedHash> map;
  std::map<std::uint64_t, int> expected;
  Random random{4};
  std::size_t most = 0;
  int wrong = 0;
  for (int round = 0; round < 200'000; ++round) {
    const std::uint64_t key = random.below(400) << 32U | random.below(400);
    hashes = 0;
    wrong += map.find_or_add(key, [round] { return round; }) != expected.try_emplace(key, round).first->second
                 ? 1
                 : 0;
    most = std::max(most, hashes);
  }
  CHECK(wrong == 0);
  CHECK(most < 30);
}

TEST_CASE("streams that share a spool each read back as they were written") {
  const ScratchFolder folder;
  Spool spool{folder.path()};
  std::array<SpoolStream, 3> streams{SpoolStream{spool}, SpoolStream{spool}, SpoolStream{spool}};
  std::array<BlockStore, 3> expected;
  Random random{5};
  for (int block = 0; block < 200; ++block) {
    const std::size_t stream = random.below(streams.size());
    expected[stream].append(random_bytes(random, 1 + random.below(40'000)));
    streams[stream].append(expected[stream].blocks.back());
  }
  for (std::size_t stream = 0; stream < streams.size(); ++stream) {
    BlockStore back;
    SpoolStream::Reader reader{streams[stream]};
    for (ByteSpan block; !(block = reader.next_block()).empty();) back.append(block);
    CHECK((back.blocks == expected[stream].blocks));
  }
}

TEST_CASE("an event log is renumbered as it is read") {
  const SyntheticRun run{1, [](Script& script) { script.call(2, op::Send{1, 1, 1, 1}); }};
  BlockStore store;
  EventLogWriter writer{store};
  feed(run.events.front(), writer);
  writer.flush();
  const std::vector<std::uint32_t> ids{10, 11, 12, 13, 14, 15, 16};
  EventStore back;
  read_event_log(store, back, {ids, ids, ids});
  CHECK(back.events.at(1).region == 10 + kFirstMpiRegion);
  CHECK(back.events.at(1).site == 12);
  CHECK(back.events.at(2).values == std::vector<std::int64_t>{11, 1, 1, 1});
}

TEST_CASE("a damaged event log is refused or harmless") {
  Random random{6};
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    BlockStore store;
    store.append(random_bytes(random, 1 + random.below(40)));
    try {
      EventStore back;
      read_event_log(store, back);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 1000);
}
