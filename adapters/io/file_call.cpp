#include "adapters/io/file_call.hpp"

#include <memory>
#include <vector>

#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::io {
namespace {

/// Each is its count of further words, its header, its ticks and those words.
using HeldRecords = std::vector<Word>;
constexpr std::size_t kMostHeldWords = std::size_t{1} << 20U;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_holding = false;
[[gnu::tls_model("initial-exec")]] constinit thread_local HeldRecords* held_records = nullptr;

void append_now(Word header, Ticks ticks, std::span<const Word> words) noexcept {
  const HookGuard guard;
  if (!guard) return;
  HookState& state = tracefold_hook_state;
  Word* const out = state.cursor;
  if (out >= state.limit) return append_slowly(header, ticks, words);
  out[0] = header;
  Word sum = header + (out[1] = ticks == kNow ? read_counter() : ticks);
  for (std::size_t i = 0; i < words.size(); ++i) sum += out[2 + i] = words[i];
  publish_record(state, out + 2 + words.size(), sum);
}

/// False if there is no room.
bool hold(Word header, Ticks ticks, std::span<const Word> words) noexcept {
  const HookGuard guard;
  if (!guard) return true;
  try {
    if (held_records == nullptr || held_records->size() + 3 + words.size() > held_records->capacity()) {
      const SignalHold signals;
      const ProgramState saved;
      if (held_records == nullptr) held_records = new HeldRecords;
      if (held_records->size() >= kMostHeldWords) return false;
      held_records->reserve(2 * held_records->size() + 4 * kMaxValues);
    }
  } catch (...) {
    return false;
  }
  held_records->insert(held_records->end(), {words.size(), header, ticks == kNow ? clock_now() : ticks});
  held_records->insert(held_records->end(), words.begin(), words.end());
  return true;
}

}  // namespace

Ticks clock_now() noexcept { return Session::instance()->clock().now(); }

void hold_records(bool holds) noexcept {
  is_holding = holds;
  if (holds || held_records == nullptr) return;
  std::unique_ptr<HeldRecords> held{std::exchange(held_records, nullptr)};
  for (std::span<const Word> rest{*held}; !rest.empty(); rest = rest.subspan(3 + rest[0]))
    append_now(rest[1], rest[2], rest.subspan(3, rest[0]));
  const SignalHold signals;
  const OwnWork own_work;
  held.reset();
}

void FileCall::append(Word header, Ticks ticks, std::span<const Word> words) noexcept {
  if (is_holding) [[unlikely]] {
    if (hold(header, ticks, words)) return;
    hold_records(false);
  }
  append_now(header, ticks, words);
}

FileCall::FileCall(const DescribedRegion& region, Caller caller, Ticks start) noexcept : region_{region} {
  if (!is_recorded(region)) return;
  // By the time of a held record, its frame is gone.
  append(header_of(RecordType::DescribedEnter, address_of(&region)), start,
         std::array{is_holding ? 0 : caller.frame, caller.site});
}

void FileCall::leave() const noexcept {
  if (is_recorded(region_)) append(header_of(RecordType::DescribedLeave, address_of(&region_)), end_, {});
}

void FileCall::add_transfer(OpenFile& file, op::Transfer transfer, std::int64_t offset, std::int64_t asked,
                            std::int64_t moved) const noexcept {
  const Handle handle = file.handle();
  if (!handle) return;  // Another thread has closed it.
  std::int64_t calls = 1;
  std::int64_t earlier = 0;
  if (transfer != op::Transfer::Flush) {
    OpenFile::Gathered& gathered = file.gathered[static_cast<std::size_t>(transfer)];
    if (gathered.calls.load(std::memory_order_relaxed) != 0) {
      calls += gathered.calls.exchange(0);
      earlier = gathered.bytes.exchange(0);
    }
  }
  add_at(0, op::IoStart{handle.label, transfer, offset,
                        wrapping_add(earlier, std::max<std::int64_t>(asked, 0))});
  add(op::IoDone{handle.label, transfer, earlier + std::max<std::int64_t>(moved, 0), calls,
                 handle.is_of_mpi ? 1 : 0});
}

void FileCall::add_gathered(OpenFile& file) const noexcept {
  const Handle handle = file.handle();
  for (const op::Transfer transfer : {op::Transfer::Read, op::Transfer::Write}) {
    OpenFile::Gathered& gathered = file.gathered[static_cast<std::size_t>(transfer)];
    if (!handle || gathered.calls.load(std::memory_order_relaxed) == 0) continue;
    const std::int64_t calls = gathered.calls.exchange(0);
    const std::int64_t bytes = gathered.bytes.exchange(0);
    add_at(0, op::IoStart{handle.label, transfer, op::kAtFilePointer, bytes});
    add_at(0, op::IoDone{handle.label, transfer, bytes, calls, handle.is_of_mpi ? 1 : 0});
  }
}

void record_opening(const DescribedRegion& region, Caller caller, Ticks start, int descriptor,
                    const char* path, Label::Kind kind, std::int64_t mode) noexcept {
  if (descriptor < 0) return;
  const Ticks end = clock_now();
  // It was closed in a way that has no stand-in.
  if (OpenFile* const stale = file_of(descriptor); stale != nullptr && owns_descriptors())
    note_closing(*stale);
  const Handle handle = note_opened(descriptor, path, kind);
  if (!handle) return;
  FileCall call{region, caller, start};
  call.returned(std::max(end, latest_closing.load()));
  call.add(op::IoOpen{handle.label, mode});
  call.leave();
}

std::optional<op::SeekOrigin> origin_of(int whence) {
  switch (whence) {
    case SEEK_SET: return op::SeekOrigin::Start;
    case SEEK_CUR: return op::SeekOrigin::Current;
    case SEEK_END: return op::SeekOrigin::End;
    default: return std::nullopt;
  }
}

}  // namespace tracefold::io
