// A call that reads or writes a stream. Most only touch its buffer, and take less time than their records
// would. Once there have been many, those are only counted, and the file's next record stands for them too.
#pragma once

#include "adapters/io/file_call.hpp"

namespace tracefold::io {

inline constexpr std::int64_t kSizeUnknown = -1;

/// How many more are recorded one by one.
inline constinit std::atomic<std::int64_t> single_buffered_calls = INT64_MAX;

/// As the C library's own getc and putc macros see it.
inline std::int64_t room_in(const FILE* stream, op::Transfer transfer) {
  return transfer == op::Transfer::Read ? stream->_IO_read_end - stream->_IO_read_ptr
                                        : stream->_IO_write_end - stream->_IO_write_ptr;
}

void gather(OpenFile& file, op::Transfer transfer, std::int64_t bytes) noexcept;

/// `asked` is the most that it can move, or kSizeUnknown. `bytes_of` gives what it has moved, from its
/// result.
template <class Real, class Measure>
auto watch_transfer(const DescribedRegion& region, Caller caller, OpenFile& file, FILE* stream,
                    op::Transfer transfer, std::int64_t asked, Real real, Measure bytes_of) {
  const std::int64_t room = room_in(stream, transfer);
  const bool gathers = single_buffered_calls.load(std::memory_order_relaxed) <= 0;
  const bool fits = asked >= 0 && asked <= room;
  std::optional<FileCall> call;
  if (!gathers || (asked >= 0 && !fits)) call.emplace(region, caller);
  const Ticks start = call || fits ? kNow : clock_now();
  const auto result = real();
  if (call) call->returned();
  const std::int64_t moved = bytes_of(result);
  const bool was_buffered = moved > 0 && moved <= room;
  if (!call && was_buffered) {
    gather(file, transfer, moved);
    return result;
  }
  if (!call) call.emplace(region, caller, start).returned();
  if (was_buffered && !gathers) single_buffered_calls.fetch_sub(1, std::memory_order_relaxed);
  call->add_transfer(file, transfer, op::kAtFilePointer, std::max(asked, moved), moved);
  call->leave();
  return result;
}

template <class Real, class Ask, class Measure>
[[gnu::always_inline]] inline auto record_transfer(const DescribedRegion& region, Caller caller, FILE* stream,
                                                   op::Transfer transfer, Ask ask, Real real,
                                                   Measure bytes_of) {
  OpenFile* const file = file_of(descriptor_of(stream));
  if (!is_watched(file)) return real();
  return watch_transfer(region, caller, *file, stream, transfer, ask(), real, bytes_of);
}

/// Measures what a call takes from a stream, if its result does not tell.
class ReadMeter {
 public:
  explicit ReadMeter(FILE* stream) noexcept;
  [[nodiscard]] std::int64_t bytes() const noexcept;

 private:
  FILE* stream_;
  const char* next_;
  std::int64_t room_;
  std::int64_t position_ = -1;  ///< Only if the buffer is too small to tell.
};

}  // namespace tracefold::io
