#include "adapters/io/open_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "runtime/hooks/labels.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::io {
namespace {

constexpr std::size_t kMostNames = 50'000;

constinit pid_t own_process = 0;

/// What the files' labels are made from.
struct Names {
  std::mutex mutex;
  std::map<Label, std::int64_t> numbers;
  std::map<std::int64_t, const Label*> labels;                   ///< By number.
  std::map<std::string, std::string, std::less<>> given_to_mpi;  ///< By their last part.
};

Names& names() {
  static auto* const only = new Names;
  return *only;
}

/// Whether a label stands for a descriptor now. Two that share a flag only cause a needless third.
std::atomic<bool>& is_in_use(std::int64_t label) {
  static constinit std::array<std::atomic<bool>, 2 * kMostNames> flags{};
  return flags[static_cast<std::size_t>(label) % flags.size()];
}

std::string_view last_part_of(std::string_view path) { return path.substr(path.find_last_of("/:") + 1); }

/// What any process reads to get going, and Tracefold's own.
bool is_of_no_interest(std::string_view path) {
  constexpr std::array<std::string_view, 10> kFolders{"/proc/",
                                                      "/sys/",
                                                      "/etc/",
                                                      "/lib/",
                                                      "/lib64/",
                                                      "/usr/lib/",
                                                      "/usr/lib64/",
                                                      "/memfd:",
                                                      "/usr/share/locale/",
                                                      "/usr/share/zoneinfo/"};
  return std::ranges::any_of(kFolders,
                             [path](std::string_view folder) { return path.starts_with(folder); }) ||
         path.ends_with(".py") || path.find("/__pycache__/") != std::string_view::npos ||
         path.ends_with(".tfold");
}

/// A parallel file system answers fstat() only after asking every server of the file for its size.
bool is_regular_file(int descriptor) {
  if (struct statx brief{};
      statx(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &brief) == 0)
    return S_ISREG(brief.stx_mode);
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

/// Empty unless it is a regular file of interest.
std::string path_of(int descriptor, const char* given) {
  if (!is_regular_file(descriptor)) return {};
  std::string path(PATH_MAX, '\0');
  const ssize_t length =
      readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), path.data(), path.size());
  path = length > 0 ? path.substr(0, static_cast<std::size_t>(length)) : given != nullptr ? given : "";
  return is_of_no_interest(path) ? std::string{} : path;
}

/// Hold the lock.
std::int64_t number_of(Label label) {
  Names& known = names();
  if (const auto found = known.numbers.find(label); found != known.numbers.end()) return found->second;
  if (known.labels.size() >= kMostNames) {
    label.name = "(further files)";
    Session::instance()->warn("a process has used over 50,000 files; the later ones are counted as one");
  }
  const std::int64_t number = label_number(label.kind, label.name, label.detail, label.numbers);
  if (number != kNoLabel)
    known.labels.try_emplace(number, &known.numbers.try_emplace(std::move(label), number).first->first);
  return number;
}

/// Hold the lock. Opening a file again and again gives the same label, so that the loop folds.
Handle shelve(int descriptor, Label label) {
  const auto place = static_cast<unsigned>(descriptor);
  if (place / kFilesPerShelf >= shelves.size()) return {};
  std::atomic<Shelf*>& shelf = shelves[place / kFilesPerShelf];
  if (shelf == nullptr) shelf = new Shelf;
  Handle handle{kNoLabel, label.detail == kOpenedByMpi};
  for (label.numbers = {0}; (handle.label = number_of(label)) != kNoLabel; ++label.numbers.front()) {
    if (!is_in_use(handle.label).exchange(true)) break;
  }
  OpenFile& file = (*shelf.load())[place % kFilesPerShelf];
  file.is_of_mpi = handle.is_of_mpi;
  file.label = handle.label;
  return handle;
}

template <class Find>
Handle with_names(Find find) noexcept {
  const SignalHold signals;
  const OwnWork own_work;
  try {
    return find(names());
  } catch (...) {
    Session::instance()->note_loss("out of memory: the calls on some files are missing");
    return {};
  }
}

}  // namespace

void note_own_process() noexcept { own_process = getpid(); }

bool owns_descriptors() noexcept { return getpid() == own_process; }

bool may_record_new_file(Origin origin) noexcept {
  const HookState& state = tracefold_hook_state;
  return state.activity == Activity::Idle &&
         (origin == Origin::Program || state.nesting != Nesting::Outside) &&
         Session::instance()->is_recording() &&
         (state.recorder != nullptr || Session::instance()->is_worth_watching());
}

Handle note_opened(int descriptor, const char* given, Label::Kind kind) noexcept {
  if (!owns_descriptors()) return {};
  return with_names([&](Names& known) {
    Label label{kind};
    if (tracefold_hook_state.nesting == Nesting::Outside) label.name = path_of(descriptor, given);
    const std::scoped_lock lock{known.mutex};
    if (tracefold_hook_state.nesting != Nesting::Outside && given != nullptr) {
      if (const auto found = known.given_to_mpi.find(last_part_of(given)); found != known.given_to_mpi.end())
        label = {kind, found->second, std::string{kOpenedByMpi}};
    }
    return label.name.empty() ? Handle{} : shelve(descriptor, std::move(label));
  });
}

Handle note_duplicate(int descriptor, const Handle& original) noexcept {
  return with_names([&](Names& known) {
    const std::scoped_lock lock{known.mutex};
    return shelve(descriptor, *known.labels.at(original.label));
  });
}

Handle take_off_shelf(OpenFile& file) noexcept {
  for (OpenFile::Gathered& gathered : file.gathered) gathered.calls = gathered.bytes = 0;
  return {file.label.exchange(kNoLabel), file.is_of_mpi};
}

void release(Handle closed) noexcept {
  if (closed) is_in_use(closed.label) = false;
}

Handle handle_of_path(int folder, const char* path) noexcept {
  if (tracefold_hook_state.nesting != Nesting::Outside || !owns_descriptors()) return {};
  return with_names([&](Names& known) {
    const Descriptor file{openat(folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC)};
    std::string name = file.is_open() ? path_of(file.get(), path) : "";
    if (name.empty()) return Handle{};
    const std::scoped_lock lock{known.mutex};
    return Handle{number_of({Label::Kind::PosixFile, std::move(name), "", {0}})};
  });
}

void expect_mpi_file(const char* name) noexcept {
  if (name == nullptr) return;
  with_names([name](Names& known) {
    const std::scoped_lock lock{known.mutex};
    known.given_to_mpi.insert_or_assign(std::string{last_part_of(name)}, name);
    return Handle{};
  });
}

void for_each_open_file(unsigned first, unsigned last, const std::function<void(OpenFile&)>& visit) {
  for (unsigned index = first / kFilesPerShelf; index < shelves.size() && index <= last / kFilesPerShelf;
       ++index) {
    if (shelves[index] == nullptr) continue;
    for (unsigned place = index * kFilesPerShelf; place < (index + 1) * kFilesPerShelf; ++place) {
      OpenFile* const file = file_of(static_cast<int>(place));
      if (file != nullptr && place >= first && place <= last) visit(*file);
    }
  }
}

}  // namespace tracefold::io
