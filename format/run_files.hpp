#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>

#include "model/definitions.hpp"

namespace tracefold {

// Until a run is finished, its directory has this folder with this file in it.
inline constexpr std::string_view kJournalName = "journal";
inline constexpr std::string_view kJobName = "job";

enum class FileKind : std::uint8_t { Profile, Otf2, Folded };

/// In an experiment directory.
std::string_view file_name_of(FileKind kind);

struct RunFile {
  FileKind kind;
  std::filesystem::path path;
};

/// Finds a run's file of the first of the `wanted` kinds that it has. `run` is an experiment directory or
/// any file in it; a file of a wanted kind is always taken itself. Throws an Error that says what is missing.
RunFile find_run_file(const std::filesystem::path& run, std::initializer_list<FileKind> wanted);

/// The experiment directory of `run`, if its job has not written all its results and has left a journal.
std::optional<std::filesystem::path> unfinished_directory(const std::filesystem::path& run);

/// Corrects the facts from `file` by the manifest beside it, which knows of faults that came after the file
/// was written. Its own warnings are kept, and a damaged manifest adds one. Drops what an excerpt has
/// outlived.
void update_facts(const RunFile& file, RunFacts& facts);

}  // namespace tracefold
