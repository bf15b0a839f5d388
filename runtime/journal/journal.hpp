// What one process keeps on disk while it runs, so that a kill loses nothing.
#pragma once

#include <optional>
#include <set>

#include "format/spool/spool.hpp"
#include "runtime/journal/live_file.hpp"
#include "runtime/journal/process_notes.hpp"

namespace tracefold::journal {

/// For any thread. Once it is open, a failure only ends it early, and shows in failure().
class Journal {
 public:
  /// Throws a system_error if the log cannot be made in `folder`.
  Journal(std::filesystem::path folder, RankFiles files);

  Spool& log() { return log_; }
  /// Null if that could not be made.
  LiveFile* live() { return live_ ? &*live_ : nullptr; }
  /// If so, the live file is on this node alone, and the log has to tell the rest of the world.
  [[nodiscard]] bool is_remote() const { return is_remote_; }

  void note(ByteSpan note) noexcept;
  /// Notes those that are new, and saves the symbols of those whose bias is listed.
  void note_modules(std::span<const std::uint64_t> instrumented);
  void note_unload(const Module& module, Ticks when);
  /// From one thread at a time.
  void beat(const Clock& clock);

  /// False once the log has stopped.
  bool is_going();
  /// For a failure of any part but the log.
  void note_failure(int reason);
  /// The errno of the first thing that went wrong, or 0.
  [[nodiscard]] int failure() const { return log_.failure() != 0 ? log_.failure() : failure_.load(); }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// Streams can still be read, until the log is closed.
  void remove_files();

 private:
  /// Remembers it for remove_files().
  NamedFile create(const std::filesystem::path& path, unsigned mode);

  std::filesystem::path folder_;
  bool is_remote_;
  std::mutex mutex_;
  std::vector<std::pair<std::filesystem::path, FileIdentity>> own_files_;
  Spool log_;
  std::optional<LiveFile> live_;
  SpoolStream notes_{log_, SpoolStream::Overflow::Lost, kProcessNotes};
  std::set<std::uint64_t> module_starts_;
  std::array<SpoolStream, 2> pulses_{SpoolStream{log_, SpoolStream::Overflow::Lost, kPulses[0]},
                                     SpoolStream{log_, SpoolStream::Overflow::Lost, kPulses[1]}};
  std::uint64_t beats_ = 0;
  std::atomic<int> failure_ = 0;
  std::atomic<bool> has_stopped_ = false;
};

}  // namespace tracefold::journal
