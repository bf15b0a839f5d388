#include "cli/new_output.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>

#include "cli/scratch_folder.hpp"
#include "format/file.hpp"

namespace tracefold::cli {
namespace {

namespace fs = std::filesystem;

/// The anchor comes last, since it is what makes them an archive.
constexpr std::array<std::string_view, 3> kArchiveParts{"traces", "traces.def", kOtf2Name};

/// A link that leads nowhere counts too.
bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// Fails if the name is taken, also where rename() cannot be told to.
bool claim(const fs::path& name, bool as_folder) {
  if (as_folder) return mkdir(name.c_str(), S_IRWXU) == 0;
  return Descriptor{open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR)}.is_open();
}

void move_to_free_name(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return;
  // Network file systems may not know that flag.
  if (errno != EINVAL || !claim(to, is_folder(from))) throw system_failure("cannot create " + to.string());
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  const int cause = errno;
  std::remove(to.c_str());
  throw system_failure("cannot create " + to.string(), cause);
}

void move_archive_into(const fs::path& from, const fs::path& directory) {
  std::size_t moved = 0;
  try {
    for (; moved < kArchiveParts.size(); ++moved)
      move_to_free_name(from / kArchiveParts[moved], directory / kArchiveParts[moved]);
  } catch (const Error&) {
    for (std::error_code ignored; moved-- > 0;)
      fs::rename(directory / kArchiveParts[moved], from / kArchiveParts[moved], ignored);
    throw;
  }
}

fs::path parent_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

}  // namespace

NewOutput::NewOutput(fs::path path, Kind kind) : path_{std::move(path)}, kind_{kind} {
  if (kind == Kind::Archive && !path_.has_filename()) path_ = path_.parent_path();
  if (kind == Kind::Archive && is_folder(path_)) {
    check_directory();
  } else if (is_taken(path_)) {
    throw Error{path_.string() + ": it already exists, and is never overwritten; choose another name"};
  } else if (!is_folder(parent_of(path_))) {
    throw Error{path_.string() + ": there is no directory " + parent_of(path_).string()};
  }
}

/// A manifest would be taken for the archive's own.
void NewOutput::check_directory() const {
  for (const std::string_view name : {kOtf2Name, kArchiveParts[0], kArchiveParts[1], kManifestName}) {
    if (is_taken(path_ / name))
      throw Error{path_.string() + ": it already holds " + std::string{name} +
                  ", and nothing is overwritten; choose another directory"};
  }
}

void NewOutput::write(const std::function<void(const fs::path&)>& writer) const {
  try {
    const bool is_inside = kind_ == Kind::Archive && is_folder(path_);
    const ScratchFolder scratch{is_inside ? path_ : parent_of(path_)};
    const fs::path draft = scratch.path() / "draft";
    if (kind_ == Kind::Archive) fs::create_directory(draft);
    writer(draft);
    is_inside ? move_archive_into(draft, path_) : move_to_free_name(draft, path_);
  } catch (const std::exception& error) {
    throw Error{path_.string() + " was not written: " + error.what()};
  }
}

}  // namespace tracefold::cli
