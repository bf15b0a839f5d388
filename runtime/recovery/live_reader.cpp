#include "runtime/recovery/live_reader.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <memory>

#include "model/wait_notes.hpp"
#include "runtime/journal/layout.hpp"

namespace tracefold::journal {
namespace {

/// Whether a hook can have written it.
bool is_valid_header(Word header) {
  const std::uint64_t payload = payload_of(header);
  switch (type_of(header)) {
    case RecordType::UserBegin:
    case RecordType::UserEnd: return payload <= kLongestName;
    case RecordType::Stack: return payload <= kMostStackFrames;
    case RecordType::FileOperation:
      return payload < kEventKinds && is_about_file(static_cast<EventKind>(payload));
    case RecordType::Annotation:
    case RecordType::Operation: return payload < kEventKinds && is_operation(static_cast<EventKind>(payload));
    case RecordType::Pause: return true;
    default: return has_counters(type_of(header));
  }
}

/// 0 for one that no hook writes, or that `words` do not hold.
std::size_t length_of_record(std::span<const Word> words, std::size_t counters) {
  if (words.size() < 2 || !is_valid_header(words[0])) return 0;
  const RecordType type = type_of(words[0]);
  if (!has_counters(type)) {
    const std::size_t fields =
        type == RecordType::Pause ? 1 : schema_of(static_cast<EventKind>(payload_of(words[0]))).fields.size();
    return 2 + fields <= words.size() ? 2 + fields : 0;
  }
  const std::size_t length = words_before_counters(words[0]);
  if (length + counters > words.size()) return 0;
  // A frame is unknown or an address. The decoder gives small numbers meanings of its own.
  constexpr Word kLowestAddress = 16;
  return length > 2 && words[2] != 0 && words[2] < kLowestAddress ? 0 : length + counters;
}

/// The records end where their sum makes up the seal.
bool find_records(const Slot& slot, LiveThread& thread) {
  const ThreadState& state = thread.state;
  if (state.first_word >= slot.buffers.size() * Slot::kBufferRoom) return false;
  const auto words = std::span{slot.buffers[state.first_word / Slot::kBufferRoom]}.subspan(state.first_word %
                                                                                           Slot::kBufferRoom);
  std::size_t end = 0;
  for (Word seal = state.seal; seal != slot.head.seal;) {
    const std::size_t length = length_of_record(words.subspan(end), state.counter_count);
    if (length == 0) return false;
    seal += sum_of(words.subspan(end, length));
    end += length;
  }
  thread.records.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(end));
  return true;
}

class SlotReader {
 public:
  SlotReader(const std::filesystem::path& path, std::uint64_t key)
      : file_{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)}, key_{key} {
    struct stat status {};
    if (!file_.is_open() || fstat(file_.get(), &status) != 0) throw system_failure("it cannot be read");
    if (!S_ISREG(status.st_mode)) throw Error{"not a regular file"};
    size_ = static_cast<std::uint64_t>(status.st_size);
  }

  LiveContents read() {
    constexpr std::uint64_t kMostSlots = 1U << 16U;
    contents_.is_damaged = size_ % Slot::kBytes != 0;
    for (std::uint64_t index = 0; index < std::min(size_ / Slot::kBytes, kMostSlots); ++index) {
      // A busy thread drains its buffer every 0.1 ms.
      constexpr int kTries = 200;
      for (int tries = 0; tries < kTries && !read_slot(index * Slot::kBytes); ++tries) {
      }
    }
    return std::move(contents_);
  }

 private:
  template <class Plain>
  bool load(Plain& plain, std::uint64_t offset) {
    return read_at(file_, {reinterpret_cast<std::uint8_t*>(&plain), sizeof plain}, offset);
  }

  /// Nothing if it is damaged.
  std::optional<ThreadState> state_of(const Slot::Head& head) {
    constexpr std::uint64_t kLargestState = std::uint64_t{1} << 29U;
    const Slot::StatePlace& place = head.places[head.commits % 2];
    if (place.size > std::min(size_, kLargestState)) return std::nullopt;
    Bytes bytes(place.size);
    if (!read_at(file_, bytes, place.offset) || spool::checksum(bytes, key_ + head.commits) != place.check)
      return std::nullopt;
    ByteReader in{bytes};
    return ThreadState::get(in);
  }

  /// False if the thread has moved on meanwhile.
  bool read_slot(std::uint64_t offset) {
    Slot::Head& head = slot_->head;
    if (!load(head, offset) || head.key != key_ || head.commits == 0) return true;
    const std::optional<ThreadState> state = state_of(head);
    const std::uint64_t buffer = state ? state->first_word / Slot::kBufferRoom % 2 : 0;
    Slot::Head later{};
    const bool is_read =
        load(slot_->buffers[buffer], offset + offsetof(Slot, buffers) + buffer * sizeof slot_->buffers[0]) &&
        load(later, offset);
    if (is_read && later.commits != head.commits) return false;
    if (!is_read || !state || state->thread >= kNone) {
      contents_.is_damaged = true;
      return true;
    }
    LiveThread& thread = contents_.threads[static_cast<std::uint32_t>(state->thread)] = {*state};
    if (head.failure != 0) {
      contents_.log_failure = static_cast<int>(head.failure);
      return true;
    }
    thread.has_all_records = find_records(*slot_, thread);
    contents_.is_damaged |= !thread.has_all_records;
    if (thread.has_all_records) thread.waits = head.waits;
    if (later.seal != head.seal) note::drop_blocking_note(thread.waits);
    return true;
  }

  Descriptor file_;
  std::uint64_t key_;
  std::uint64_t size_ = 0;
  std::unique_ptr<Slot> slot_ = std::make_unique<Slot>();
  LiveContents contents_;
};

}  // namespace

LiveContents read_live_file(const std::filesystem::path& path, std::uint64_t key) {
  return SlotReader{path, key}.read();
}

}  // namespace tracefold::journal
