#include "adapters/io/stream_transfer.hpp"

#include "runtime/errno_keeper.hpp"

namespace tracefold::io {
namespace {

std::int64_t position_in(FILE* stream) {
  const ErrnoKeeper keeper;
  return ftello(stream);
}

}  // namespace

void gather(OpenFile& file, op::Transfer transfer, std::int64_t bytes) noexcept {
  OpenFile::Gathered& gathered = file.gathered[static_cast<std::size_t>(transfer)];
  gathered.bytes.fetch_add(bytes, std::memory_order_relaxed);
  gathered.calls.fetch_add(1, std::memory_order_relaxed);
}

/// ftello() takes a system call, so it is used only where the buffer may be filled again.
ReadMeter::ReadMeter(FILE* stream) noexcept
    : stream_{stream}, next_{stream->_IO_read_ptr}, room_{room_in(stream, op::Transfer::Read)} {
  constexpr std::int64_t kAmpleRoom = 64;
  if (room_ < kAmpleRoom) position_ = position_in(stream);
}

std::int64_t ReadMeter::bytes() const noexcept {
  if (position_ >= 0) return position_in(stream_) - position_;
  const char* const next = stream_->_IO_read_ptr;
  if (next >= next_ && stream_->_IO_read_end == next_ + room_) return next - next_;
  return room_ + (next - stream_->_IO_read_base);
}

}  // namespace tracefold::io
