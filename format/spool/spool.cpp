#include "format/spool/spool.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace tracefold {
namespace {

using namespace spool;

constexpr std::int64_t kMemoryBytes = std::int64_t{512} * 1024;
constexpr std::uint64_t kLargestChunk = std::uint64_t{4} << 20U;

bool grants(std::atomic<std::int64_t>& room, ByteSpan block) { return (room -= std::ssize(block)) >= 0; }

/// With one system call, unless that falls short.
bool write_both(const Descriptor& file, ByteSpan first, ByteSpan second, std::uint64_t offset) {
  const std::size_t size = first.size() + second.size();
  const auto part = [](ByteSpan bytes) {
    return iovec{const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
  };
  const std::array parts{part(first), part(second)};
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size <= limit.rlim_cur &&
                      pwritev(file.get(), parts.data(), parts.size(), static_cast<off_t>(offset)) ==
                          static_cast<ssize_t>(size))
    return true;
  return write_at(file, first, offset) && write_at(file, second, offset + first.size());
}

}  // namespace

Spool::Spool(std::string directory) : directory_{std::move(directory)}, room_before_file_{kMemoryBytes} {
  // Once a process has threads, making room for a high descriptor stalls it for milliseconds.
  Descriptor{open("/", O_PATH | O_CLOEXEC)}.move_out_of_the_way();
}

Spool::Spool(NamedFile file, std::uint64_t key)
    : key_{key}, is_open_{true}, file_{std::in_place, std::move(file)} {}

bool Spool::open_file() {
  const std::scoped_lock lock{opening_};
  if (is_open_) return true;
  for (const std::string& directory : {directory_, std::string{"/tmp"}}) {
    Descriptor file = open_nameless(directory);
    if (!file.is_open()) continue;
    file_.emplace(std::move(file), directory);
    is_open_ = true;
    break;
  }
  return is_open_;
}

bool Spool::write(std::uint64_t offset, ByteSpan headers, ByteSpan block) {
  if (failure_ != 0) return false;
  const auto write_to = [&](const Descriptor& file) {
    return write_both(file, headers, block, offset) &&
           file_->confirm_write(file, offset + headers.size() + block.size());
  };
  if ((is_open_ || open_file()) && file_->use(write_to)) return true;
  int none = 0;
  failure_.compare_exchange_strong(none, errno);
  return false;
}

void Spool::sync() {
  // Network file systems may find only now that there is no room.
  const auto flush = [](const Descriptor& file) { return fdatasync(file.get()) == 0 || errno == EINVAL; };
  if (int none = 0; is_open_ && !file_->use(flush)) failure_.compare_exchange_strong(none, errno);
}

void Spool::close() {
  if (is_open_) file_->close();
}

bool SpoolStream::store(ByteSpan block) {
  const std::uint64_t size = sizeof(BlockHeader) + block.size();
  for (; chunk_ < chunks_.size() && sizeof(ChunkHeader) + used_ + size > chunks_[chunk_].size; ++chunk_)
    used_ = 0;
  struct {
    ChunkHeader chunk;
    BlockHeader block;
  } headers{{}, BlockHeader::of(spool_->key_, id_, sequence_, block)};
  bool is_written = false;
  if (chunk_ < chunks_.size()) {
    is_written =
        spool_->write(chunks_[chunk_].offset + sizeof(ChunkHeader) + used_, bytes_of(headers.block), block);
  } else {
    const std::uint64_t wanted = std::max(
        sizeof(ChunkHeader) + size, chunks_.empty() ? 0 : std::min(2 * chunks_.back().size, kLargestChunk));
    const std::uint64_t rounded = (wanted + Chunk::kAlignment - 1) / Chunk::kAlignment * Chunk::kAlignment;
    headers.chunk = ChunkHeader::of(spool_->key_, id_, rounded);
    chunks_.push_back({spool_->file_size_.fetch_add(rounded), rounded});
    is_written = spool_->write(chunks_.back().offset, bytes_of(headers), block);
  }
  used_ += size;
  ++sequence_;
  return is_written;
}

void SpoolStream::append(ByteSpan block) {
  if (block.empty()) return;
  if (in_file_ == 0 && !was_refused_ && grants(spool_->room_before_file_, block)) {
    before_file_.emplace_back(block.begin(), block.end());
  } else if (!was_refused_ && store(block)) {
    ++in_file_;
  } else {
    was_refused_ = true;
    is_cut_short_ |= overflow_ == Overflow::Lost && !grants(spool_->room_after_file_, block);
    if (!is_cut_short_) after_file_.emplace_back(block.begin(), block.end());
  }
}

void SpoolStream::rewind() {
  before_file_.clear();
  after_file_.clear();
  in_file_ = chunk_ = used_ = 0;
  // An empty block fits any chunk, and its number tells the new blocks from the old.
  if (!chunks_.empty() && !store({})) was_refused_ = true;
}

void SpoolStream::move_to(Spool& spool, StreamId id) {
  SpoolStream moved{spool, overflow_, id};
  Reader reader{*this};
  for (ByteSpan block; !(block = reader.next_block()).empty();) moved.append(block);
  moved.was_refused_ |= is_cut_short_;
  moved.is_cut_short_ |= is_cut_short_;
  *this = std::move(moved);
}

ByteSpan SpoolStream::Reader::next_in_file() {
  const Descriptor* const file = stream_.spool_->file_->descriptor();
  if (file != nullptr && !in_file_) {
    file_ = file;
    in_file_.emplace(*file, stream_.spool_->key_, stream_.id_, stream_.chunks_);
  }
  if (file != nullptr) errno = file == file_ ? EIO : EBADF;
  const ByteSpan block = file != nullptr && file == file_ ? in_file_->next_block() : ByteSpan{};
  if (block.empty()) throw system_failure("cannot read the recorded events back");
  return block;
}

ByteSpan SpoolStream::Reader::next_block() {
  std::size_t index = given_++;
  if (index < stream_.before_file_.size()) return stream_.before_file_[index];
  index -= stream_.before_file_.size();
  if (index < stream_.in_file_) return next_in_file();
  index -= stream_.in_file_;
  return index < stream_.after_file_.size() ? ByteSpan{stream_.after_file_[index]} : ByteSpan{};
}

}  // namespace tracefold
