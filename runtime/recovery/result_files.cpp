#include "runtime/recovery/result_files.hpp"

#include <fmt/format.h>

#include <charconv>

#include "format/cube/reader.hpp"
#include "format/otf2/reader.hpp"
#include "format/tfold/reader.hpp"
#include "runtime/messages.hpp"
#include "runtime/results/output.hpp"

namespace tracefold::journal {
namespace {

namespace fs = std::filesystem;

/// It is there while all files are written, and holds the count of their events.
fs::path done_mark(const fs::path& directory) { return recovery_folder(directory) / "done"; }

std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  return {fs::directory_iterator{folder}, {}};
}

std::vector<FileKind> kinds_of(Modes modes) {
  std::vector<FileKind> kinds;
  if (modes.profile) kinds.push_back(FileKind::Profile);
  if (modes.folded) kinds.push_back(FileKind::Folded);
  if (modes.trace) kinds.push_back(FileKind::Otf2);
  return kinds;
}

bool is_whole(FileKind kind, const fs::path& path, std::size_t ranks) {
  try {
    if (kind == FileKind::Profile) return cube::read(path).definitions.processes.size() == ranks;
    if (kind == FileKind::Otf2) return otf2::open(path)->definitions().processes.size() == ranks;
    const tfold::Reader reader{path};
    reader.verify();
    return reader.definitions().processes.size() == ranks;
  } catch (const Error&) {
    return false;
  }
}

void refuse_to_lose_events(const RecoveredRun& run, const fs::path& directory) {
  const auto is_there = [&](FileKind kind) { return fs::exists(directory / file_name_of(kind)); };
  if (!is_recovered(directory) || std::ranges::none_of(kinds_of(run.job().settings.modes), is_there)) return;
  const MappedFile mark{done_mark(directory)};
  std::uint64_t before = 0;
  std::from_chars(as_text(mark.bytes()).begin(), as_text(mark.bytes()).end(), before);
  if (const std::uint64_t now = run.definitions().event_count(); now < before) {
    throw Error{
        fmt::format("{}: a part of its journal is gone or damaged, so it has {} events, and the files that "
                    "were recovered "
                    "before have {}. Those are kept; move them away to recover again",
                    directory.string(), now, before)};
  }
}

/// As "12.evt": not a file that the user has put there.
bool is_part_of_archive(const fs::path& file) {
  const bool is_numbered = file.stem().string().find_first_not_of("0123456789") == std::string::npos;
  return (is_numbered && (file.extension() == ".evt" || file.extension() == ".def")) ||
         file.filename() == "checksums";
}

/// An archive is many files. Its anchor goes first and comes last, so that no reader meets half of one.
void write_archive(RecoveredRun& run, const fs::path& directory) {
  const fs::path work = recovery_folder(directory) / "otf2";
  fs::remove_all(work);
  fs::create_directory(work);
  run.write(FileKind::Otf2, work);
  fs::remove(directory / kOtf2Name);
  const fs::path folder = directory / "traces";
  if (!fs::is_directory(folder)) move_aside(folder);
  fs::create_directory(folder);
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (is_part_of_archive(entry)) fs::remove(entry);
  }
  for (const fs::directory_entry& entry : entries_of(work / "traces"))
    fs::rename(entry, folder / entry.path().filename());
  for (const std::string_view name : {std::string_view{"traces.def"}, kOtf2Name})
    fs::rename(work / name, directory / name);
  fs::remove_all(work);
}

}  // namespace

std::vector<FileKind> files_of_job(const fs::path& directory) {
  const Job job = read_job(directory);
  std::vector<FileKind> kinds = kinds_of(job.settings.modes);
  std::erase_if(kinds, [&](FileKind kind) {
    const std::string_view name = file_name_of(kind);
    return is_replaceable(directory, name) || !is_whole(kind, directory / name, job.manifest.ranks);
  });
  return kinds;
}

Manifest write_results(RecoveredRun& run, const fs::path& directory) {
  refuse_to_lose_events(run, directory);
  for (const fs::directory_entry& entry : entries_of(directory)) {
    if (entry.path().string().ends_with(kPartialEnding)) fs::remove(entry);
  }
  fs::create_directory(recovery_folder(directory));
  fs::remove(done_mark(directory));
  for (const FileKind kind : kinds_of(run.job().settings.modes)) {
    if (std::ranges::find(run.kept_files(), kind) != run.kept_files().end()) continue;
    const std::string_view name = file_name_of(kind);
    if (!is_replaceable(directory, name)) {
      if (const std::string move = move_aside(directory / name); !move.empty()) say(move);
    }
    mark_replaceable(directory, name);
    kind == FileKind::Otf2 ? write_archive(run, directory) : run.write(kind, directory);
  }
  Manifest manifest = run.job().manifest;
  manifest.run = run.definitions().run;
  describe_results(manifest, run.definitions(), directory);
  write_manifest(directory / kManifestName, manifest);
  OutputFile mark{done_mark(directory)};
  mark.write(as_bytes(std::to_string(run.definitions().event_count())));
  mark.commit();
  return manifest;
}

bool is_recovered(const fs::path& directory) {
  std::error_code ignored;
  return fs::exists(done_mark(directory), ignored);
}

}  // namespace tracefold::journal
