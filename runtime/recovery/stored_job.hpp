// The journals of all ranks of an unfinished run, and their common definitions.
#pragma once

#include "runtime/journal/job_file.hpp"
#include "runtime/recovery/stored_process.hpp"
#include "runtime/results/process_naming.hpp"

namespace tracefold::journal {

class StoredJob {
 public:
  /// Throws if the job's own file is damaged.
  explicit StoredJob(std::filesystem::path directory);

  [[nodiscard]] const Job& job() const { return job_; }
  /// Where this node may have files of the journal. The one in the experiment directory is last.
  [[nodiscard]] const std::vector<std::filesystem::path>& folders() const { return folders_; }
  /// Those of the ranks that have a log within reach.
  [[nodiscard]] const std::map<std::uint32_t, RankPaths>& paths() const { return paths_; }
  [[nodiscard]] std::uint64_t key_of(std::uint32_t rank) const { return RankFiles{job_.id, rank}.key(); }
  /// Those that are still at work.
  [[nodiscard]] RankList running_ranks() const;

  /// The threads of one rank, the one that stands for it in MPI first. `process` is null if it has no journal
  /// that can be read; `begin` is then a time that suits a thread that did nothing.
  using ThreadFinder = std::function<std::vector<ThreadRecord>(
      std::uint32_t rank, const StoredProcess* process, Nanoseconds begin)>;

  struct United {
    Definitions definitions;
    std::vector<NamedProcess> ranks;  ///< Without their own definitions.
  };
  /// Opens one process after another. `done` is called before each is closed. Throws if none can be read.
  United unite(const ThreadFinder& find_threads, const std::function<void()>& done);

  /// For the run's facts.
  void warn(const std::string& text, Loss loss = Loss::Events) { warnings_.add_quietly(text, loss); }
  void warn_of_damage(const std::filesystem::path& file, const std::string& cause) {
    warn(file.string() + ": " + cause);
  }
  /// With all warnings so far.
  RunFacts facts();

 private:
  std::unique_ptr<StoredProcess> open(std::uint32_t rank);
  NamedProcess name(std::uint32_t rank, StoredProcess* process, const ProcessRecord& stand_in,
                    const ThreadFinder& find_threads);
  ProcessRecord record_of(const StoredProcess& process) const;

  std::filesystem::path directory_;
  Job job_;
  std::optional<Filter> filter_;
  std::vector<std::filesystem::path> folders_;
  std::map<std::uint32_t, RankPaths> paths_;
  Symbolizer symbols_{{}};
  Warnings warnings_;
  std::string first_problem_;
};

/// For example "rank 3" or "ranks 0-7".
std::string ranks_text(const RankList& ranks);

}  // namespace tracefold::journal
