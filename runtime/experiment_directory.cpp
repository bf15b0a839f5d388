#include "runtime/experiment_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "runtime/messages.hpp"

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

bool is_there(const fs::path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

fs::path unused_variant(const fs::path& path) {
  fs::path candidate = path;
  for (int number = 2; is_there(candidate); ++number)
    candidate = path.string() + "-" + std::to_string(number);
  return candidate;
}

/// A running job holds a lock on its directory. False only if another one does: a file system may have none.
bool try_lock(const fs::path& path, Descriptor& lock) {
  lock = Descriptor{open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  lock.move_out_of_the_way();
  return !lock.is_open() || flock(lock.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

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
  while (parent.has_relative_path() && !is_there(parent)) parent = parent.parent_path();
  return parent;
}

template <class Claim>
void ExperimentDirectory::take_path(Claim claim) {
  const fs::path wanted = path_;
  while (!claim()) {
    if (errno != EEXIST && errno != ENOTEMPTY && !(errno == ENOTDIR && is_there(path_)))
      throw system_failure("cannot create " + path_.string());
    if (Descriptor probe; was_requested_ && !try_lock(wanted, probe)) {
      say(wanted.string() + " is in use by a running job; writing to " +
          unused_variant(wanted).filename().string());
      was_requested_ = false;
    }
    if (!was_requested_) {
      path_ = unused_variant(wanted);
      continue;
    }
    const fs::path aside = unused_variant(wanted.string() + ".old-" + time_stamp());
    if (rename(wanted.c_str(), aside.c_str()) == 0) {
      say("moved the existing " + wanted.string() + " to " + aside.filename().string());
    } else if (errno != ENOENT && errno != EEXIST && errno != ENOTEMPTY) {
      // A mount point, or a directory in one that we may not change: go inside it instead.
      if (!fs::is_directory(wanted)) throw system_failure("cannot move " + wanted.string() + " aside");
      say(std::string{system_failure("cannot move " + wanted.string() + " aside").what()} + "; writing to " +
          default_name_ + " inside it");
      path_ = unused_variant(wanted / default_name_);
      was_requested_ = false;
    }
  }
}

std::optional<std::string> ExperimentDirectory::create(Team& team) {
  std::string problem;
  try {
    if (team.is_root()) {
      create_parents(path_);
      std::error_code error;
      const bool is_ready = was_requested_ && fs::is_directory(path_, error) && fs::is_empty(path_, error) &&
                            access(path_.c_str(), W_OK) == 0 && try_lock(path_, lock_);
      if (!is_ready) {
        take_path([this] { return mkdir(path_.c_str(), 0777) == 0; });
        try_lock(path_, lock_);
      }
    }
  } catch (const std::exception& error) {
    problem = error.what();
  }
  ByteWriter out;
  out.texts({path_.string(), problem});
  const Bytes message = broadcast(team, out.take());
  const std::vector<std::string> outcome = ByteReader{message}.texts();
  path_ = outcome.front();
  return outcome.back().empty() ? std::nullopt : std::optional{outcome.back()};
}

void ExperimentDirectory::stage() {
  create_parents(path_);
  if (access(path_.parent_path().c_str(), W_OK) != 0 && access(path_.c_str(), W_OK) == 0) {
    path_ /= default_name_;
    was_requested_ = false;
  }
  staging_ = unused_variant(path_.parent_path() / (".tracefold-unfinished-" + std::to_string(getpid())));
  if (mkdir(staging_.c_str(), 0777) != 0) throw system_failure("cannot create " + path_.string());
}

void ExperimentDirectory::unstage() {
  take_path([this] { return rename(staging_.c_str(), path_.c_str()) == 0; });
  staging_.clear();
}

}  // namespace tracefold
