#include <catch2/catch.hpp>

#include "format/spool/spool.hpp"
#include "runtime/journal/job_file.hpp"
#include "runtime/journal/live_file.hpp"
#include "runtime/recovery/live_reader.hpp"
#include "support.hpp"

using namespace tracefold;
using namespace tracefold::journal;
using namespace tracefold::test;

namespace {

constexpr std::uint64_t kKey = 77;
constexpr spool::StreamId kStreams = 3;

using Streams = std::array<std::vector<Bytes>, kStreams>;

/// Stream 0 is written anew now and then.
Streams write_streams(const std::filesystem::path& path, Random& random) {
  Spool spool{create_file(path), kKey};
  std::vector<SpoolStream> streams;
  streams.reserve(kStreams);
  for (spool::StreamId id = 0; id < kStreams; ++id)
    streams.emplace_back(spool, SpoolStream::Overflow::Lost, id);
  Streams written;
  for (int round = 0; round < 120; ++round) {
    const spool::StreamId id = random.below(kStreams);
    if (id == 0 && random.one_in(6)) {
      streams[id].rewind();
      written[id].clear();
    }
    Bytes& block = written[id].emplace_back(1 + random.below(random.one_in(5) ? 3000 : 100));
    for (std::uint8_t& byte : block) byte = static_cast<std::uint8_t>(random.any());
    streams[id].append(block);
  }
  return written;
}

Streams read_streams(const std::filesystem::path& path, std::uint64_t key = kKey) {
  const spool::StoredSpool stored{path, key};
  Streams found;
  for (const spool::StreamId id : stored.streams()) {
    spool::BlockReader reader = stored.read(id);
    for (ByteSpan block; !(block = reader.next_block()).empty();)
      found.at(id).emplace_back(block.begin(), block.end());
  }
  return found;
}

}  // namespace

TEST_CASE("a stored spool gives its streams, and a damaged one only how they began") {
  const ScratchFolder folder;
  Random random{GENERATE(1U, 2U, 3U)};
  const Streams written = write_streams(folder / "whole", random);
  CHECK((read_streams(folder / "whole") == written));
  CHECK((read_streams(folder / "whole", kKey + 1) == Streams{}));

  int shortened = 0;
  for (int round = 0; round < 100; ++round) {
    Bytes bytes = read_file(folder / "whole");
    const std::size_t place = random.below(bytes.size());
    bytes[place] ^= static_cast<std::uint8_t>(1U << random.below(8));
    if (random.one_in(3)) bytes.resize(place);
    write_file(folder / "damaged", bytes);
    const Streams found = read_streams(folder / "damaged");
    for (spool::StreamId id = 0; id < kStreams; ++id) {
      REQUIRE(found[id].size() <= written[id].size());
      REQUIRE(std::ranges::equal(found[id], std::span{written[id]}.first(found[id].size())));
    }
    shortened += found != written ? 1 : 0;
  }
  CHECK(shortened > 30);
}

TEST_CASE("a slot's records end where the seal says, and any changed bit among them shows") {
  const ScratchFolder folder;
  LiveFile live{create_file(folder / "live"), kKey};
  LiveFile::Lease lease = live.take();
  REQUIRE(lease.slot != nullptr);
  const ThreadState state{.thread = 4,
                          .first_word = Slot::kBufferRoom + 7,
                          .seal = 1234,
                          .decoder = Bytes(GENERATE(10U, 9000U), 1)};
  ByteWriter out;
  state.put(out);
  REQUIRE(live.commit(lease, out.bytes()));

  const std::vector<Word> records{header_of(RecordType::FunctionEnter, 0x4000), 10, 0x7000, 0x5000,
                                  header_of(RecordType::FunctionLeave, 0x4010), 20, 0x7000};
  const std::span words = std::span{lease.slot->buffers[1]}.subspan(7, 2 * records.size());
  std::ranges::copy(records, std::ranges::copy(records, words.begin()).out);
  lease.slot->head.seal = state.seal + sum_of(records);
  const LiveThread thread = read_live_file(folder / "live", kKey).threads.at(4);
  CHECK(thread.records == records);
  CHECK(thread.state.decoder == state.decoder);

  for (Word& word : words.first(records.size())) {
    for (unsigned bit = 0; bit < 64; bit += 3) {
      word ^= Word{1} << bit;
      const LiveContents damaged = read_live_file(folder / "live", kKey);
      REQUIRE((damaged.is_damaged && damaged.threads.at(4).records.empty()));
      word ^= Word{1} << bit;
    }
  }
}

TEST_CASE("a journal of a later version says which it needs") {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / std::string{kJournalName});
  write_job(
      folder.path(),
      {.id = 5, .settings = {.modes = {.trace = true}}, .manifest = {.run = {.command = {"a"}}, .ranks = 3}});
  CHECK(read_job(folder.path()).manifest.ranks == 3);

  Bytes bytes = read_file(job_path(folder.path()));
  bytes.resize(bytes.size() - sizeof(std::uint64_t));
  *std::next(std::ranges::find(bytes, '\n')) = 9;
  ByteWriter later;
  later.raw(bytes);
  later.fixed64(spool::checksum(bytes, 0));
  write_file(job_path(folder.path()), later.bytes());
  CHECK_THROWS_WITH(read_job(folder.path()),
                    Catch::Contains("journal/job: it needs") && Catch::Contains("version 9"));
}

TEST_CASE("a directory is in use while its owner lives, or while one on another node gives signs") {
  const ScratchFolder folder;
  CHECK_FALSE(is_in_use(folder.path()));
  std::filesystem::create_directory(folder / std::string{kJournalName});
  CHECK(is_in_use(folder.path()));

  journal::Job job{.owner = ProcessIdentity::own(),
                   .settings = {.modes = {.trace = true}},
                   .manifest = {.run = {.command = {"a"}}, .ranks = 1}};
  CHECK(job.owner.is_alive() == true);
  ++job.owner.start;
  write_job(folder.path(), job);
  CHECK_FALSE(is_in_use(folder.path()));

  ++job.owner.pid_space;
  write_job(folder.path(), job);
  CHECK(is_in_use(folder.path()));
  std::filesystem::last_write_time(job_path(folder.path()),
                                   std::filesystem::file_time_type::clock::now() - std::chrono::minutes{1});
  CHECK_FALSE(is_in_use(folder.path()));
}
