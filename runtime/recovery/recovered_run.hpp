#pragma once

#include "format/run_files.hpp"
#include "runtime/recovery/recovered_thread.hpp"
#include "runtime/recovery/stored_job.hpp"

namespace tracefold::journal {

/// What the journals of an unfinished run hold, ready to be written as the normal files.
class RecoveredRun {
 public:
  /// `kept_files` are those that the job has written itself.
  explicit RecoveredRun(const std::filesystem::path& directory, std::vector<FileKind> kept_files = {});

  [[nodiscard]] const Job& job() const { return stored_.job(); }
  [[nodiscard]] const Definitions& definitions() const { return united_.definitions; }
  [[nodiscard]] const std::vector<FileKind>& kept_files() const { return kept_files_; }
  [[nodiscard]] bool is_over() const { return is_over_; }
  /// In any mode.
  Profile profile_of(std::uint32_t location);
  /// Whether the journals hold enough for it, even if the job was not asked for it.
  [[nodiscard]] bool can_write(FileKind kind) const;
  void write(FileKind kind, const std::filesystem::path& directory);

 private:
  struct Losses {
    RankList ranks;
    Nanoseconds longest = 0;
    bool is_unbounded = false;  ///< A log has stopped, and its signs of life with it.
  };

  std::vector<ThreadRecord> recover_threads(std::uint32_t rank, const StoredProcess* process,
                                            Nanoseconds begin);
  [[nodiscard]] const LocationIds& ids_of(std::uint32_t location) const;
  /// Valid until it is called for another rank.
  const spool::StoredSpool* log_of(std::uint32_t location);
  /// Runs `read`, and names the location's log in any Error that it throws.
  template <class Read>
  auto reading(std::uint32_t location, Read read);
  void feed(std::uint32_t location, EventSink& sink);
  void write_profile(const std::filesystem::path& path);
  void write_folded(const std::filesystem::path& path);

  StoredJob stored_;
  std::vector<FileKind> kept_files_;
  bool is_over_ = stored_.running_ranks().empty();
  std::deque<RecoveredThread> threads_;  ///< By location.
  std::size_t named_threads_ = 0;
  Losses losses_;
  StoredJob::United united_;
  std::optional<spool::StoredSpool> log_;
  std::uint32_t log_rank_ = kNone;
};

}  // namespace tracefold::journal
