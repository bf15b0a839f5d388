// The mapped file in which a process's threads have their buffers, so that a kill takes no record with it.
#pragma once

#include <mutex>
#include <vector>

#include "format/spool/kept_file.hpp"
#include "runtime/journal/layout.hpp"

namespace tracefold::journal {

/// Whether no store to a mapped file there can end in SIGBUS, once the file has its blocks. Such file systems
/// are all local.
bool is_safe_to_map(const std::filesystem::path& folder);

/// Never overwrites. Closed, with errno set, if that fails.
NamedFile create_file(const std::filesystem::path& path, unsigned mode = 0666);

class LiveFile {
 public:
  /// One thread's use of a slot.
  struct Lease {
    Slot* slot = nullptr;
    std::uint64_t offset = 0;
    std::array<spool::Chunk, 2> large_states;  ///< For a stack that is too deep for the slot.
  };

  LiveFile(NamedFile file, std::uint64_t key) : file_{std::move(file)}, key_{key} {}

  /// Without a slot, and with errno set, if there is no room.
  Lease take();
  void give_back(const Lease& lease);
  /// At once, in place of the state before. False, with errno set, if there is no room.
  bool commit(Lease& lease, ByteSpan state);
  /// Says in every slot that the log has stopped, so that the records may refer to what it lacks.
  void note_failure(int reason);

 private:
  bool extend(std::uint64_t bytes);

  KeptFile file_;
  std::uint64_t key_;
  std::mutex mutex_;
  std::uint64_t size_ = 0;
  std::vector<Slot*> all_;
  std::vector<Lease> free_;
};

}  // namespace tracefold::journal
