// Holds the event logs and the folded stretches of a process's threads until the files are written.
#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "format/spool/kept_file.hpp"
#include "format/spool/spool_blocks.hpp"

namespace tracefold {

/// A file that threads append to without a lock. After its first failure it takes nothing more.
class Spool {
 public:
  /// Keeps the first blocks in memory, and the rest in a file that has no name. That goes into `directory`,
  /// or into /tmp if that fails.
  explicit Spool(std::string directory);
  /// Keeps every block in `file`, for a StoredSpool with the same key.
  Spool(NamedFile file, std::uint64_t key);

  /// The errno of the first block that was not kept, or 0.
  [[nodiscard]] int failure() const { return failure_; }
  /// Waits until other nodes can see what has been written.
  void sync();
  /// No stream may be used after this.
  void close();

 private:
  friend class SpoolStream;

  bool write(std::uint64_t offset, ByteSpan headers, ByteSpan block);
  bool open_file();

  std::string directory_;
  std::uint64_t key_ = 0;
  std::mutex opening_;
  std::atomic<bool> is_open_ = false;
  std::optional<KeptFile> file_;
  // The bytes that streams may still keep in memory.
  std::atomic<std::int64_t> room_before_file_ = 0;
  std::atomic<std::int64_t> room_after_file_ = std::int64_t{4} << 20U;
  std::atomic<std::uint64_t> file_size_ = 0;
  std::atomic<int> failure_ = 0;
};

/// One writer's blocks. It takes 16 bytes of memory for every 4 MiB of them.
class SpoolStream final : public BlockSink {
 public:
  /// What becomes of a block that the file refuses, and of all later ones, once a few megabytes of them are
  /// in memory. A stream has no holes.
  enum class Overflow { Lost, InMemory };

  class Reader final : public BlockSource {
   public:
    explicit Reader(const SpoolStream& stream) : stream_{stream} {}
    ByteSpan next_block() override;

   private:
    ByteSpan next_in_file();

    const SpoolStream& stream_;
    const Descriptor* file_ = nullptr;
    std::optional<spool::BlockReader> in_file_;
    std::size_t given_ = 0;
  };

  explicit SpoolStream(Spool& spool, Overflow overflow = Overflow::Lost, spool::StreamId id = 0)
      : spool_{&spool}, overflow_{overflow}, id_{id} {}

  void append(ByteSpan block) override;
  /// Gives up the blocks so far. Their room in the file is used again.
  void rewind();
  /// Takes the blocks so far along.
  void move_to(Spool& spool, spool::StreamId id);

  [[nodiscard]] bool is_cut_short() const { return is_cut_short_; }
  [[nodiscard]] std::uint64_t blocks_in_file() const { return in_file_; }

 private:
  bool store(ByteSpan block);

  Spool* spool_;
  Overflow overflow_;
  spool::StreamId id_;
  std::vector<Bytes> before_file_;
  std::uint64_t in_file_ = 0;
  std::uint64_t sequence_ = 0;
  std::vector<spool::Chunk> chunks_;
  std::size_t chunk_ = 0;
  std::uint64_t used_ = 0;  ///< Of that chunk, after its header.
  bool was_refused_ = false;
  bool is_cut_short_ = false;
  std::vector<Bytes> after_file_;
};

}  // namespace tracefold
