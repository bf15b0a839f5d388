// What the runtime and the MPI adapter have to tell the adapter of POSIX and stdio calls.
#pragma once

#include <atomic>

namespace tracefold {

class FileWatcher {
 public:
  virtual ~FileWatcher() = default;

  /// The program is about to have the MPI library open this file.
  virtual void expect_mpi_file(const char* name) noexcept = 0;
  /// An MPI-IO call records its start only once it has succeeded. Meanwhile this holds back the records of
  /// what the library does on the calling thread.
  virtual void hold_records(bool holds) noexcept = 0;
  /// The measurement is about to end.
  virtual void settle() noexcept = 0;
};

/// Null unless such calls are recorded.
inline constinit std::atomic<FileWatcher*> file_watcher = nullptr;

}  // namespace tracefold
