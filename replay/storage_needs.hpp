#pragma once

#include <map>
#include <set>
#include <utility>

#include "replay/call_reader.hpp"

namespace tracefold {

/// What one rank did with a file while it had it open, in bytes.
struct FileUse {
  struct Direction {
    std::int64_t total = 0;
    std::int64_t shared_total = 0;  ///< The part that went through the shared file pointer.
    std::int64_t end = 0;           ///< Of the others, if offsets count bytes.
  };

  Direction read;
  Direction written;
  std::int64_t mode = 0;
  std::int64_t own_number = op::kNoComm;  ///< By which calls without an operation name it.
  std::int64_t pointer = 0;
  std::int64_t furthest_shared_seek = 0;
};

/// What one rank's windows and files have to hold.
struct StorageNeeds {
  /// The largest access, by window and target.
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> accesses;
  std::map<std::int64_t, FileUse> files;
  /// By their own numbers. Their offsets do not count bytes.
  std::set<std::int64_t> files_with_views;
  std::int64_t largest_access = 0;
  std::int64_t largest_transfer = 0;  ///< To or from a file.

  /// Throws if a size is out of range.
  void note(const RecordedCall& call, const Definitions& definitions, std::int64_t rank);

 private:
  void note_start(const op::FileStart& start, bool is_shared);
  void note_end(const op::FileDone& done);
  void note_seek(const op::FileSeek& seek, bool is_shared);

  /// By request: where a transfer began, unless that was at the shared pointer.
  std::map<std::int64_t, std::int64_t> under_way_;
};

/// Whether the MPI-IO call of this name works on the shared file pointer.
bool uses_shared_pointer(std::string_view name);

}  // namespace tracefold
