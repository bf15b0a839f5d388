// How a spool's file holds many streams of blocks, so that they can be found without the process that wrote
// them. docs/journal.md has the bytes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "format/file.hpp"
#include "model/stream.hpp"

namespace tracefold::spool {

using StreamId = std::uint64_t;

/// A part of the file that belongs to one stream.
struct Chunk {
  static constexpr std::uint64_t kAlignment = 512;

  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct ChunkHeader {
  StreamId stream = 0;
  std::uint64_t size = 0;
  std::uint64_t check = 0;

  static ChunkHeader of(std::uint64_t key, StreamId stream, std::uint64_t size);
};

struct BlockHeader {
  std::uint64_t sequence = 0;
  std::uint64_t size = 0;
  std::uint64_t check = 0;

  static BlockHeader of(std::uint64_t key, StreamId stream, std::uint64_t sequence, ByteSpan block);
};

std::uint64_t checksum(ByteSpan bytes, std::uint64_t seed);

/// For words and headers, which are stored as they are in memory.
template <class Plain>
ByteSpan bytes_of(const Plain& plain) {
  return {reinterpret_cast<const std::uint8_t*>(&plain), sizeof plain};
}

/// Gives a stream's blocks, as far as they are whole and none is missing.
class BlockReader final : public BlockSource {
 public:
  /// `chunks` rise, and lie inside the file.
  BlockReader(const Descriptor& file, std::uint64_t key, StreamId stream, std::span<const Chunk> chunks)
      : file_{file}, key_{key}, stream_{stream}, chunks_{chunks} {}

  ByteSpan next_block() override;

 private:
  bool read_block();

  const Descriptor& file_;
  std::uint64_t key_;
  StreamId stream_;
  std::span<const Chunk> chunks_;
  std::uint64_t used_ = sizeof(ChunkHeader);  ///< Of the first chunk.
  std::optional<std::uint64_t> sequence_;
  Bytes buffer_;
  ByteSpan block_;
};

/// A spool's file, as a process has left it or is still writing it.
class StoredSpool {
 public:
  StoredSpool(const std::filesystem::path& path, std::uint64_t key);

  /// Rising.
  [[nodiscard]] std::vector<StreamId> streams() const;
  [[nodiscard]] BlockReader read(StreamId stream) const;

 private:
  Descriptor file_;
  std::uint64_t key_;
  std::map<StreamId, std::vector<Chunk>> chunks_;
};

}  // namespace tracefold::spool
