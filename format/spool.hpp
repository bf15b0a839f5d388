// Holds the event logs and the folded stretches of a process's threads until the files are written.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "format/file.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// Keeps the first few megabytes in memory, and the rest in a file that has no name.
class Spool {
 public:
  struct Block {
    Bytes in_memory;
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  /// The file goes into `directory`, or into /tmp if that fails.
  explicit Spool(std::string directory) : directory_{std::move(directory)} {}

  /// Nothing if the block could not be kept.
  std::optional<Block> store(ByteSpan bytes);
  Bytes load(const Block& block);
  /// The errno of the first block that was not kept, or 0.
  [[nodiscard]] int failure() const;

 private:
  bool open_file();
  [[nodiscard]] bool still_ours() const;

  mutable std::mutex mutex_;
  std::string directory_;
  Descriptor file_;
  FileIdentity identity_;
  std::uint64_t memory_used_ = 0;
  std::uint64_t file_size_ = 0;
  int failure_ = 0;
};

/// One thread's blocks. After one is lost it takes no more, so that it has an end but never a hole.
class SpoolStream final : public BlockSink {
 public:
  explicit SpoolStream(Spool& spool) : spool_{spool} {}

  void append(ByteSpan block) override;
  void read_events(EventSink& sink) const;

 private:
  Spool& spool_;
  std::vector<Spool::Block> blocks_;
  bool cut_short_ = false;
};

}  // namespace tracefold
