#include "format/run_files.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "format/file.hpp"
#include "format/manifest.hpp"
#include "format/tfold/sections.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

namespace fs = std::filesystem;

struct KindFacts {
  std::string_view file;
  std::string_view mode;
};
constexpr std::array<KindFacts, 3> kFileKinds{
    {{kProfileName, "profile"}, {kOtf2Name, "trace"}, {kFoldedName, "folded"}}};

constexpr std::string_view kNotFinished = "the job is still running, or ended before MPI_Finalize was over";

const KindFacts& facts_of(FileKind kind) { return kFileKinds[static_cast<std::size_t>(kind)]; }

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::optional<FileKind> kind_by_extension(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  for (const FileKind kind : {FileKind::Profile, FileKind::Otf2, FileKind::Folded}) {
    if (fs::path{facts_of(kind).file}.extension() == extension) return kind;
  }
  return std::nullopt;
}

std::optional<FileKind> kind_of(const fs::path& path) {
  const MappedFile file{path};
  return as_text(file.bytes()).starts_with(tfold::kMagic) ? FileKind::Folded : kind_by_extension(path);
}

bool holds_results(const fs::path& directory) {
  return std::ranges::any_of(kFileKinds,
                             [&](const KindFacts& kind) { return is_there(directory / kind.file); });
}

/// The experiment directory that `path` is a part of, going by its name.
std::optional<fs::path> directory_around(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  const fs::path name = whole.filename();
  if (name == kManifestName || name == kProfileName || name == kOtf2Name || name == kFoldedName ||
      name == "traces.def") {
    return path.has_parent_path() ? path.parent_path() : ".";
  }
  // Also true of the folder itself, written with a closing slash.
  if (whole.parent_path().filename() == "traces" && is_there(whole.parent_path().parent_path() / kOtf2Name)) {
    return whole.parent_path().parent_path();
  }
  return std::nullopt;
}

std::string what_is_needed(std::initializer_list<FileKind> wanted) {
  std::vector<std::string> files;
  std::vector<std::string> modes;
  for (const FileKind kind : wanted) {
    files.emplace_back(facts_of(kind).file);
    modes.emplace_back(facts_of(kind).mode);
  }
  return joined(files, " or ") + " (written with TRACEFOLD_MODE=" + joined(modes, " or ") + ")";
}

/// The files of runs and the experiment directories in it, by name.
std::vector<std::string> runs_inside(const fs::path& directory) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry{directory, error}; !error && entry != fs::directory_iterator{};
       entry.increment(error)) {
    std::error_code ignored;
    const fs::path& path = entry->path();
    if (entry->is_directory(ignored) ? holds_results(path) || is_there(path / kManifestName)
                                     : kind_by_extension(path).has_value())
      names.push_back(path.filename().string());
  }
  if (error) throw system_failure("cannot read " + directory.string(), error.value());
  std::ranges::sort(names);
  return names;
}

/// Other tools name their files after the program. Among several, a guess could give the wrong run's figures.
RunFile only_file_in(const fs::path& directory, std::initializer_list<FileKind> wanted,
                     const std::string& lack) {
  constexpr std::size_t kMostNames = 3;
  std::vector<std::string> names = runs_inside(directory);
  if (names.empty()) throw Error{lack};
  if (std::error_code ignored; names.size() == 1 && !fs::is_directory(directory / names.front(), ignored)) {
    const FileKind kind = *kind_by_extension(names.front());
    if (std::ranges::find(wanted, kind) != wanted.end()) return {kind, directory / names.front()};
    throw Error{lack + ", but only " + printable(names.front())};
  }
  const std::string more =
      names.size() > kMostNames ? " and " + std::to_string(names.size() - kMostNames) + " more" : "";
  names.resize(std::min(names.size(), kMostNames));
  throw Error{lack + "; name a run in it: " + printable(joined(names, ", ")) + more};
}

RunFile find_in(const fs::path& directory, std::initializer_list<FileKind> wanted) {
  for (const FileKind kind : wanted) {
    if (is_there(directory / facts_of(kind).file)) return {kind, directory / facts_of(kind).file};
  }
  const bool has_results = holds_results(directory);
  if (!has_results && unfinished_directory(directory)) {
    throw Error{directory.string() +
                ": the run is not complete: its job is still running, or did not finish. "
                "'tracefold report' shows what there is, and 'tracefold recover' writes its files"};
  }
  const std::string lack = directory.string() + ": it holds no " + what_is_needed(wanted);
  const RunFacts facts =
      is_there(directory / kManifestName) ? read_run_facts(directory / kManifestName) : RunFacts{};
  if (facts.complete && has_results) throw Error{lack};
  if (facts.complete) return only_file_in(directory, wanted, lack);
  const std::string why = facts.warnings.empty() ? std::string{kNotFinished} : joined(facts.warnings, "; ");
  if (has_results) throw Error{lack + ", and the run is not complete: " + why};
  throw Error{directory.string() +
              ": the run is not complete, and has neither results nor a journal: " + why};
}

std::optional<RunFacts> manifest_beside(const RunFile& file, const RunFacts& own) {
  const fs::path manifest = file.path.parent_path() / kManifestName;
  if (file.path.filename() != facts_of(file.kind).file || !is_there(manifest)) return std::nullopt;
  RunFacts facts = own;
  try {
    facts = read_run_facts(manifest);
  } catch (const Error& error) {
    // It may be another tool's, and the results do not depend on it.
    facts.warnings.push_back(std::string{error.what()} + "; it is ignored");
  }
  if (!facts.complete && facts.warnings.empty() && own.complete) facts.warnings.emplace_back(kNotFinished);
  facts.complete = facts.complete && own.complete;
  const std::set<std::string> known(facts.warnings.begin(), facts.warnings.end());
  std::ranges::copy_if(own.warnings, std::back_inserter(facts.warnings),
                       [&known](const std::string& warning) { return !known.contains(warning); });
  return facts;
}

}  // namespace

std::string_view file_name_of(FileKind kind) { return facts_of(kind).file; }

RunFile find_run_file(const fs::path& run, std::initializer_list<FileKind> wanted) {
  if (run.empty()) throw Error{"the name of the run is empty"};
  if (std::error_code ignored; fs::is_directory(run, ignored))
    return find_in(directory_around(run / "").value_or(run), wanted);
  const std::optional<FileKind> kind = kind_of(run);
  if (kind && std::ranges::find(wanted, *kind) != wanted.end()) return {*kind, run};
  if (const auto directory = directory_around(run)) return find_in(*directory, wanted);
  throw Error{run.string() + ": not a " + what_is_needed(wanted) +
              (kind ? "" : ", going by the end of its name")};
}

std::optional<fs::path> unfinished_directory(const fs::path& run) {
  std::error_code ignored;
  std::optional<fs::path> directory = fs::is_directory(run, ignored) ? run
                                      : run.empty()                  ? std::nullopt
                                                                     : directory_around(run);
  if (!directory || !is_there(*directory / kJournalName / kJobName)) return std::nullopt;
  try {
    // A kill may come between the last manifest and the removal of the journal.
    return read_run_facts(*directory / kManifestName).complete ? std::nullopt : directory;
  } catch (const Error&) {
    return directory;
  }
}

void update_facts(const RunFile& file, RunFacts& facts) {
  if (std::optional<RunFacts> later = manifest_beside(file, facts)) {
    later->intrusion = std::move(facts.intrusion);
    later->files = std::move(facts.files);
    facts = std::move(*later);
  }
  if (facts.warns_that(kExcerptWarning)) facts.intrusion.mean = facts.intrusion.worst = {};
}

}  // namespace tracefold
