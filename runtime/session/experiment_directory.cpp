#include "runtime/session/experiment_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <thread>

#include "runtime/journal/job_file.hpp"
#include "runtime/journal/layout.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/paths.hpp"

namespace tracefold {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestProgramName = 100;

std::string time_stamp() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", &parts)};
}

bool is_empty_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error) && fs::is_empty(path, error);
}

/// The right to move a directory aside, which only one job has at a time. Making a directory is atomic on
/// every file system, and locks are not on all.
class RightToMove {
 public:
  explicit RightToMove(const fs::path& wanted)
      : mark_{wanted.parent_path() / ("." + wanted.filename().string() + ".moving")} {
    constexpr int kTries = 500;
    for (int tries = 0; tries < kTries; ++tries) {
      is_marked_ = mkdir(mark_.c_str(), 0777) == 0;
      if (is_marked_ || errno != EEXIST) return;  // Where no mark can be made, nothing can be moved.
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
    is_refused_ = true;
    // Whoever made it was probably killed. The job after this one can try again.
    std::error_code error;
    if (fs::file_time_type::clock::now() - fs::last_write_time(mark_, error) > std::chrono::minutes{1})
      rmdir(mark_.c_str());
  }
  RightToMove(const RightToMove&) = delete;
  RightToMove& operator=(const RightToMove&) = delete;
  ~RightToMove() {
    if (is_marked_) rmdir(mark_.c_str());
  }
  explicit operator bool() const { return !is_refused_; }

 private:
  fs::path mark_;
  bool is_marked_ = false;
  bool is_refused_ = false;
};

bool contains(const fs::path& outer, const fs::path& inner) {
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

void create_parents(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) throw system_failure("cannot create " + path.string(), error.value());
}

}  // namespace

ExperimentDirectory::ExperimentDirectory(const std::string& requested, const std::string& program)
    : default_name_{"tracefold-" + fs::path{program}.filename().string().substr(0, kLongestProgramName) +
                    "-" + time_stamp()},
      was_requested_{!requested.empty()} {
  std::error_code error;
  const fs::path start = fs::current_path(error);
  path_ = start / (was_requested_ ? requested : default_name_);
  if (fs::path resolved = fs::weakly_canonical(path_, error); !error) path_ = std::move(resolved);
  if (!path_.has_filename()) path_ = path_.parent_path();
  // Moving the working directory aside would pull the ground from under the program.
  if (contains(path_, start)) {
    path_ /= default_name_;
    was_requested_ = false;
  }
}

fs::path ExperimentDirectory::nearest_existing_parent() const {
  fs::path parent = path_.parent_path();
  while (parent.has_relative_path() && !is_taken(parent)) parent = parent.parent_path();
  return parent;
}

/// Whoever makes the journal's folder in an empty directory has that directory.
bool ExperimentDirectory::try_claim() {
  if (mkdir(path_.c_str(), 0777) != 0) {
    if (errno != EEXIST) throw system_failure("cannot create " + path_.string());
    if (!was_requested_ || !is_empty_folder(path_) || access(path_.c_str(), W_OK) != 0) return false;
  }
  if (mkdir((path_ / kJournalName).c_str(), 0777) == 0) return true;
  if (errno != EEXIST) throw system_failure("cannot create " + path_.string());
  return false;
}

void ExperimentDirectory::make_way(const fs::path& wanted) {
  const RightToMove right{wanted};
  if (!is_taken(wanted) || (is_empty_folder(wanted) && access(wanted.c_str(), W_OK) == 0)) return;
  if (!may_move_ || !right || journal::is_in_use(wanted)) {
    say(wanted.string() + (may_move_ ? " is in use by a running job" : " is not to be replaced") +
        "; writing to " + unused_variant(wanted).filename().string());
    was_requested_ = false;
    return;
  }
  const fs::path aside = unused_variant(wanted.string() + ".old-" + time_stamp());
  if (rename(wanted.c_str(), aside.c_str()) == 0) {
    say("moved the existing " + wanted.string() + " to " + aside.filename().string());
  } else if (errno != ENOENT && errno != EEXIST && errno != ENOTEMPTY) {
    // A mount point, or a directory in one that we may not change: go inside it instead.
    const std::string problem = system_failure("cannot move " + wanted.string() + " aside").what();
    if (!fs::is_directory(wanted)) throw Error{problem};
    say(problem + "; writing to " + default_name_ + " inside it");
    path_ = wanted / default_name_;
    was_requested_ = false;
  }
}

void ExperimentDirectory::claim() {
  create_parents(path_);
  for (fs::path wanted = path_; !try_claim();) {
    if (was_requested_) {
      make_way(wanted);
      wanted = path_;
    }
    if (!was_requested_) path_ = unused_variant(wanted);
  }
  Descriptor handle{open(path_.c_str(), O_PATH | O_CLOEXEC)};
  handle.move_out_of_the_way();
  handle_.emplace(NamedFile{std::move(handle), path_});
  identity_ = identity_at(path_);
}

std::optional<std::string> ExperimentDirectory::create(Team& team) {
  std::string problem;
  try {
    if (team.is_root()) claim();
  } catch (const std::exception& error) {
    problem = error.what();
  }
  ByteWriter out;
  out.texts({path_.string(), problem});
  const Bytes message = broadcast(team, out.take());
  const std::vector<std::string> outcome = ByteReader{message}.texts();
  path_ = outcome.front();
  is_created_ = outcome.back().empty();
  return outcome.back().empty() ? std::nullopt : std::optional{outcome.back()};
}

bool ExperimentDirectory::is_still_ours() const {
  return identity_at(path_) == identity_ && access(path_.c_str(), W_OK) == 0;
}

void ExperimentDirectory::reserve_room() {
  constexpr off_t kBytes = off_t{256} * 1024;
  const SignalDiscard too_large{SIGXFSZ};
  const Descriptor file{open((path_ / kJournalName / journal::kReserveName).c_str(),
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (file.is_open() && fallocate(file.get(), 0, 0, kBytes) != 0) free_reserve();
}

void ExperimentDirectory::free_reserve() { unlink((path_ / kJournalName / journal::kReserveName).c_str()); }

void ExperimentDirectory::release() {
  std::error_code ignored;
  if (identity_at(path_) == identity_) fs::remove_all(path_ / kJournalName, ignored);
  is_created_ = false;
}

}  // namespace tracefold
