#include "runtime/recovery/recovery.hpp"

#include <unistd.h>

#include <chrono>
#include <thread>

#include "runtime/clock_sync.hpp"
#include "runtime/journal/saved_symbols.hpp"
#include "runtime/output.hpp"
#include "runtime/recovery/recovered_run.hpp"

namespace tracefold::journal {
namespace {

namespace fs = std::filesystem;

/// In the recovery's folder, while all files are written.
constexpr std::string_view kDoneName = "done";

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

void write_file(RecoveredRun& run, FileKind kind, const fs::path& directory, std::string_view name) {
  if (fs::exists(directory / name) && !is_replaceable(directory, name)) return;
  mark_replaceable(directory, name);
  run.write(kind, directory);
}

/// An archive is many files. Its anchor goes first and comes last, so that no reader meets half of one.
void write_archive(RecoveredRun& run, const fs::path& directory) {
  const fs::path work = recovery_folder(directory) / "otf2";
  fs::remove_all(work);
  fs::create_directory(work);
  run.write(FileKind::Otf2, work);
  fs::remove(directory / kOtf2Name);
  for (const fs::directory_entry& entry :
       std::vector<fs::directory_entry>{fs::directory_iterator{work}, {}}) {
    if (entry.path().filename() == kOtf2Name) continue;
    fs::remove_all(directory / entry.path().filename());
    fs::rename(entry, directory / entry.path().filename());
  }
  fs::rename(work / kOtf2Name, directory / kOtf2Name);
  fs::remove(work);
}

void remove_halves(const fs::path& directory) {
  for (const fs::directory_entry& entry :
       std::vector<fs::directory_entry>{fs::directory_iterator{directory}, {}}) {
    if (entry.path().string().ends_with(kPartialEnding)) fs::remove(entry);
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
    const fs::path work = recovery_folder(directory);
    fs::remove(directory / kJournalName / kReserveName);
    RecoveredRun run{directory};
    remove_halves(directory);
    fs::create_directory(work);
    fs::remove(work / kDoneName);
    const Modes modes = run.job().settings.modes;
    if (modes.profile) write_file(run, FileKind::Profile, directory, kProfileName);
    if (modes.folded) write_file(run, FileKind::Folded, directory, kFoldedName);
    if (modes.trace) write_archive(run, directory);
    Manifest manifest = run.job().manifest;
    manifest.run = run.definitions().run;
    describe_results(manifest, run.definitions(), directory);
    write_manifest(directory / kManifestName, manifest);
    OutputFile{work / kDoneName}.commit();
    manifest.regions = {};
    return manifest;
  } catch (const fs::filesystem_error& error) {
    throw system_failure("cannot write " + error.path1().string(), error.code().value());
  }
}

bool has_results(const fs::path& directory) {
  std::error_code ignored;
  return fs::exists(directory / kProfileName, ignored) || fs::exists(directory / kFoldedName, ignored) ||
         fs::exists(recovery_folder(directory) / kDoneName, ignored);
}

void write_preview(const fs::path& directory, const fs::path& elsewhere) {
  RecoveredRun run{directory};
  run.write(run.can_write(FileKind::Profile) ? FileKind::Profile : FileKind::Folded, elsewhere);
}

}  // namespace tracefold::journal
