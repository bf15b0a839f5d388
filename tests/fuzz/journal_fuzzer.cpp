// Makes a journal of its input, with all checksums right, and recovers it. journal_seeds.py writes such
// inputs.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <sstream>

#include "analysis/hangs/hang_report.hpp"
#include "format/spool/spool.hpp"
#include "runtime/journal/live_file.hpp"
#include "runtime/recovery/recovered_run.hpp"
#include "runtime/recovery/recovery.hpp"

namespace {

using namespace tracefold;
using namespace tracefold::journal;
namespace fs = std::filesystem;

/// What follows in the input. Any other number, less kBlock, is the stream of a block.
enum Part : std::uint8_t { kNextRank, kSlot, kJobFile, kRawLog, kRawLive, kBlock };

constexpr std::uint32_t kRanks = 2;

class RankWriter {
 public:
  RankWriter(const fs::path& folder, std::uint32_t rank)
      : files_{1, rank},
        log_path_{folder / files_.log_name()},
        live_path_{folder / files_.live_name()},
        log_{create_file(log_path_), files_.key()},
        live_{create_file(live_path_), files_.key()} {}
  RankWriter(const RankWriter&) = delete;
  RankWriter& operator=(const RankWriter&) = delete;
  ~RankWriter() {
    for (Slot* slot : slots_) munmap(slot, Slot::kBytes);
  }

  void add_block(spool::StreamId id, ByteSpan block) {
    streams_.try_emplace(id, log_, SpoolStream::Overflow::Lost, id).first->second.append(block);
  }

  void add_slot(ByteReader in) {
    const ByteSpan state_bytes = in.blob();
    ByteReader state_in{state_bytes};
    const ThreadState state = ThreadState::get(state_in);
    LiveFile::Lease lease = slots_.size() < 4 ? live_.take() : LiveFile::Lease{};
    if (lease.slot == nullptr) return;
    Slot& slot = *slots_.emplace_back(lease.slot);
    live_.commit(lease, state_bytes);
    for (std::int64_t& word : slot.head.waits.words) word = in.signed_number();
    slot.head.seal = state.seal;
    auto& buffer = slot.buffers[state.first_word / Slot::kBufferRoom % 2];
    for (std::size_t at = state.first_word % Slot::kBufferRoom; at < buffer.size() && !in.at_end(); ++at)
      slot.head.seal += buffer[at] = in.fixed64();
  }

  /// Past the checksums' protection, at an offset that comes first.
  void overwrite(Part file, ByteReader in) {
    const std::uint64_t offset = in.number() % Slot::kBytes;
    const Descriptor target{open((file == kRawLog ? log_path_ : live_path_).c_str(), O_WRONLY)};
    write_at(target, in.raw(in.remaining()), offset);
  }

 private:
  RankFiles files_;
  fs::path log_path_;
  fs::path live_path_;
  Spool log_;
  LiveFile live_;
  std::map<spool::StreamId, SpoolStream> streams_;
  std::vector<Slot*> slots_;
};

void write_sealed_job(const fs::path& directory, ByteSpan content) {
  OutputFile file{job_path(directory)};
  file.write(content);
  file.write(spool::bytes_of(spool::checksum(content, 0)));
  file.commit();
}

void write_journal(const fs::path& directory, ByteReader in) {
  std::uint32_t rank = 0;
  std::optional<RankWriter> writer{std::in_place, directory / kJournalName, rank};
  while (!in.at_end()) {
    const std::uint64_t part = in.number();
    const ByteSpan content = in.blob();
    if (part == kNextRank && ++rank < kRanks) writer.emplace(directory / kJournalName, rank);
    if (part == kSlot) writer->add_slot(ByteReader{content});
    if (part == kJobFile) write_sealed_job(directory, content);
    if (part == kRawLog || part == kRawLive) writer->overwrite(static_cast<Part>(part), ByteReader{content});
    if (part >= kBlock) writer->add_block(part - kBlock, content);
  }
}

void ignoring_errors(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error&) {
    return;
  }
}

}  // namespace

/// The OTF2 library is left open after a failure.
extern "C" int __lsan_is_turned_off() { return 1; }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const fs::path directory = fs::path{"/dev/shm"} / ("tracefold-fuzz-" + std::to_string(getpid()));
  fs::create_directories(directory / kJournalName);
  ignoring_errors([&] { write_journal(directory, ByteReader{{data, size}}); });
  ignoring_errors([&] {
    // Each rank without a journal takes time, and finds nothing new.
    if (read_job(directory).manifest.ranks > 2 * kRanks) return;
    ignoring_errors([&] {
      std::ostringstream text;
      write_text(text, explain_whereabouts(read_whereabouts(directory)));
    });
    RecoveredRun run{directory};
    for (const FileKind kind : {FileKind::Profile, FileKind::Folded, FileKind::Otf2}) {
      if (run.can_write(kind)) ignoring_errors([&] { run.write(kind, directory); });
    }
  });
  fs::remove_all(directory);
  return 0;
}
