// Holds the event logs and the folded stretches of a process's threads until the files are written.
#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "format/file.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// Keeps the first megabyte in memory, and the rest in a file that has no name.
class Spool {
 public:
  /// Where a block is in the file. Each is stored behind the place of its stream's next, so that a stream of
  /// any length is known by its first.
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  /// The file goes into `directory`, or into /tmp if that fails.
  explicit Spool(std::string directory);

  /// Whether a stream may keep that many more bytes in memory.
  bool grants_memory(std::size_t size);
  /// Nothing if the block could not be kept.
  std::optional<Place> store(ByteSpan block, std::optional<Place> previous);
  /// Reads into `buffer`, and moves `place` on to the next block, if there is one.
  ByteSpan load(Place& place, Bytes& buffer) const;
  /// The errno of the first block that was not kept, or 0.
  [[nodiscard]] int failure() const { return failure_; }

 private:
  bool open_file();
  [[nodiscard]] bool still_ours() const;

  std::string directory_;
  std::mutex opening_;
  std::atomic<bool> is_open_ = false;
  Descriptor file_;
  FileIdentity identity_;
  std::atomic<std::uint64_t> memory_wanted_ = 0;
  std::atomic<std::uint64_t> file_size_ = 0;
  std::atomic<int> failure_ = 0;
};

/// One thread's blocks, in constant memory.
class SpoolStream final : public BlockSink {
 public:
  /// What becomes of a block that the file refuses, and of all later ones: a stream has no holes.
  enum class Overflow { Lost, InMemory };

  class Reader final : public BlockSource {
   public:
    explicit Reader(const SpoolStream& stream) : stream_{stream}, place_{stream.first_} {}
    ByteSpan next_block() override;

   private:
    const SpoolStream& stream_;
    Spool::Place place_;
    std::size_t given_ = 0;
    Bytes buffer_;
  };

  explicit SpoolStream(Spool& spool, Overflow overflow = Overflow::Lost)
      : spool_{spool}, overflow_{overflow} {}

  void append(ByteSpan block) override;
  [[nodiscard]] bool is_cut_short() const { return was_refused_ && overflow_ == Overflow::Lost; }

 private:
  Spool& spool_;
  Overflow overflow_;
  std::vector<Bytes> before_file_;
  std::size_t in_file_ = 0;
  Spool::Place first_;
  std::optional<Spool::Place> last_;
  bool was_refused_ = false;
  std::vector<Bytes> after_file_;
};

}  // namespace tracefold
