#include "format/spool/spool_blocks.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

namespace tracefold::spool {
namespace {

static_assert(std::endian::native == std::endian::little, "headers are stored as they are in memory");

template <class Header>
bool read_header(const Descriptor& file, Header& header, std::uint64_t offset) {
  return read_at(file, {reinterpret_cast<std::uint8_t*>(&header), sizeof header}, offset);
}

}  // namespace

std::uint64_t checksum(ByteSpan bytes, std::uint64_t seed) {
  const std::uint64_t plain = XXH3_64bits(bytes.data(), bytes.size());
  return XXH3_64bits_withSeed(&plain, sizeof plain, seed);
}

ChunkHeader ChunkHeader::of(std::uint64_t key, StreamId stream, std::uint64_t size) {
  return {stream, size, checksum(bytes_of(std::array{stream, size}), key)};
}

BlockHeader BlockHeader::of(std::uint64_t key, StreamId stream, std::uint64_t sequence, ByteSpan block) {
  return {sequence, block.size(), checksum(block, checksum(bytes_of(std::array{stream, sequence}), key))};
}

bool BlockReader::read_block() {
  const Chunk& chunk = chunks_.front();
  BlockHeader header;
  if (used_ + sizeof header > chunk.size || !read_header(file_, header, chunk.offset + used_) ||
      header.sequence != sequence_.value_or(header.sequence) || header.check == 0 ||
      header.size > chunk.size - used_ - sizeof header)
    return false;
  if (buffer_.size() < header.size) buffer_.resize(header.size);
  const auto block = std::span{buffer_}.first(header.size);
  if (!read_at(file_, block, chunk.offset + used_ + sizeof header) ||
      BlockHeader::of(key_, stream_, header.sequence, block).check != header.check)
    return false;
  // Only an empty block can start a stream anew. Any other would follow one that is lost.
  if (!sequence_ && header.sequence != 0 && !block.empty()) return false;
  sequence_ = header.sequence + 1;
  used_ += sizeof header + header.size;
  block_ = block;
  return true;
}

ByteSpan BlockReader::next_block() {
  while (!chunks_.empty()) {
    if (!read_block()) {
      chunks_ = chunks_.subspan(1);
      used_ = sizeof(ChunkHeader);
    } else if (!block_.empty()) {
      return block_;
    }
  }
  return {};
}

StoredSpool::StoredSpool(const std::filesystem::path& path, std::uint64_t key)
    : file_{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)}, key_{key} {
  struct stat status {};
  if (!file_.is_open() || fstat(file_.get(), &status) != 0) throw system_failure("it cannot be read");
  if (!S_ISREG(status.st_mode)) throw Error{"not a regular file"};
  const auto size = static_cast<std::uint64_t>(status.st_size);
  // A kill may leave a chunk without its header. Past so many, the rest is taken for foreign.
  constexpr std::uint64_t kLongestSearch = std::uint64_t{1} << 30U;
  std::uint64_t searched = 0;
  ChunkHeader header;
  for (std::uint64_t offset = 0; searched < kLongestSearch && read_header(file_, header, offset);) {
    if (header.size == 0 || header.size % Chunk::kAlignment != 0 ||
        ChunkHeader::of(key, header.stream, header.size).check != header.check) {
      offset += Chunk::kAlignment;
      searched += Chunk::kAlignment;
      continue;
    }
    if (offset >= size) break;
    chunks_[header.stream].push_back({offset, std::min(header.size, size - offset)});
    offset += chunks_[header.stream].back().size;
  }
}

std::vector<StreamId> StoredSpool::streams() const {
  std::vector<StreamId> ids;
  ids.reserve(chunks_.size());
  for (const auto& [id, chunks] : chunks_) ids.push_back(id);
  return ids;
}

BlockReader StoredSpool::read(StreamId stream) const {
  const auto found = chunks_.find(stream);
  return {file_, key_, stream, found == chunks_.end() ? std::span<const Chunk>{} : found->second};
}

}  // namespace tracefold::spool
