// A run's files, each read when it is first needed.
#pragma once

#include <list>
#include <mutex>
#include <set>

#include "analysis/report/report.hpp"
#include "format/file.hpp"
#include "model/stream.hpp"

namespace tracefold::reading {

/// Threads may share it. What it returns stays in place as long as it lives.
class OpenRun {
 public:
  /// Of the file that `tracefold info` would describe.
  struct Description {
    const Definitions* definitions = nullptr;
    RunFacts facts;  ///< Corrected by the manifest.
    std::string timing;
    bool has_timestamps = false;
  };

  /// A file is read at once, and alone. Of a directory, only the names are looked at.
  explicit OpenRun(const std::filesystem::path& run);
  ~OpenRun();

  /// The trace, or else the profile.
  [[nodiscard]] const RunFile& file() const { return main_.file; }
  const Description& description();
  /// From the file that `tracefold report` would read.
  const Report& report();
  /// Throws if there is only a profile.
  const EventSource& trace();
  /// Any number may be read side by side, even of one location. They must not outlive the run.
  std::unique_ptr<EventBatches> batches_of(std::uint32_t location);

 private:
  struct FoundFile {
    RunFile file;
    FileIdentity identity;

    explicit FoundFile(RunFile found) : file{std::move(found)}, identity{identity_at(file.path)} {}
    /// Throws if another run has taken its place, whose figures must not be mixed with this one's.
    [[nodiscard]] const RunFile& unchanged() const;
  };
  /// OTF2 can read a location only once at a time, so a second reading needs a second opening.
  struct Opening {
    std::unique_ptr<EventSource> events;
    std::set<std::uint32_t> busy;
  };
  class Otf2Batches;

  Opening& open_again();

  FoundFile main_;
  FoundFile profile_;
  std::recursive_mutex mutex_;
  std::list<Opening> openings_;
  std::optional<Report> report_;
  std::optional<Description> description_;
};

}  // namespace tracefold::reading
