#include "runtime/recovery/recovery.hpp"

#include <unistd.h>

#include <chrono>
#include <thread>

#include "runtime/host.hpp"
#include "runtime/journal/saved_symbols.hpp"
#include "runtime/recovery/result_files.hpp"

namespace tracefold::journal {
namespace {

namespace fs = std::filesystem;

/// Other nodes may bring a file of the same name at the same time.
void bring(const fs::path& source, const fs::path& target) {
  const fs::path partial =
      target.string() + "." + host_name() + "-" + std::to_string(getpid()) + std::string{kPartialEnding};
  std::error_code error;
  fs::copy_file(source, partial, fs::copy_options::overwrite_existing, error);
  if (!error) fs::rename(partial, target, error);
  if (!error) return;
  unlink(partial.c_str());
  throw system_failure("cannot copy " + source.string() + " to " + target.string(), error.value());
}

/// A launcher takes a moment to end the other ranks.
void wait_for_the_end(const fs::path& directory) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{5};
  for (RankList running; !(running = StoredJob{directory}.running_ranks()).empty();) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error{directory.string() + ": the job is still running (" + ranks_text(running) +
                  "); 'tracefold report' shows where it is. One on another node counts as ended after " +
                  std::to_string(kLongestSilence / 1'000'000'000) + " s of silence"};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

}  // namespace

RankList gather(const fs::path& directory) {
  const StoredJob stored{directory};
  const fs::path& home = stored.folders().back();
  const bool is_over = stored.running_ranks().empty();
  std::vector<fs::path> brought;
  const auto take = [&](const fs::path& source, const fs::path& name) {
    if (source.empty() || source.parent_path() == home) return;
    bring(source, home / name);
    brought.push_back(source);
  };
  RankList ranks;
  for (const auto& [rank, paths] : stored.paths()) {
    const std::size_t before = brought.size();
    const RankFiles files{stored.job().id, rank};
    take(paths.log, files.log_name());
    if (is_over) take(paths.live, files.live_name());
    if (brought.size() > before) ranks.push_back(rank);
  }
  const auto scratch = std::span{stored.folders()}.first(stored.folders().size() - 1);
  for (const fs::path& folder : scratch) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder, absent}) {
      const fs::path name = entry.path().filename();
      if (name.extension() == kSymbolsEnding && holds_whole_symbols(entry)) take(entry, name);
    }
  }
  if (!is_over) return ranks;
  for (const fs::path& source : brought) unlink(source.c_str());
  for (const fs::path& folder : scratch) rmdir(folder.c_str());
  return ranks;
}

Manifest recover(const fs::path& directory) {
  wait_for_the_end(directory);
  gather(directory);
  try {
    fs::remove(directory / kJournalName / kReserveName);
    RecoveredRun run{directory, files_of_job(directory)};
    Manifest manifest = write_results(run, directory);
    manifest.regions = {};
    return manifest;
  } catch (const fs::filesystem_error& error) {
    throw system_failure("cannot write " + error.path1().string(), error.code().value());
  }
}

bool has_results(const fs::path& directory) {
  std::error_code ignored;
  return fs::exists(directory / kProfileName, ignored) || fs::exists(directory / kFoldedName, ignored) ||
         is_recovered(directory);
}

void write_preview(const fs::path& directory, const fs::path& elsewhere) {
  RecoveredRun run{directory};
  run.write(run.can_write(FileKind::Profile) ? FileKind::Profile : FileKind::Folded, elsewhere);
}

bool read_profiles(const std::filesystem::path& directory, const ProfileVisitor& visit) {
  RecoveredRun run{directory};
  for (std::uint32_t location = 0; location < run.definitions().locations.size(); ++location)
    visit(run.definitions(), location, run.profile_of(location));
  return !run.is_over();
}

}  // namespace tracefold::journal
