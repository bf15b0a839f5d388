#include "replay/mpi/scratch_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <exception>

#include "replay/mpi/handlers.hpp"

namespace tracefold::replay {
namespace {

/// One figure for each file.
using Figures = std::vector<std::int64_t>;

void combine(const Stage& stage, Figures& figures, MPI_Op how) {
  PMPI_Allreduce(MPI_IN_PLACE, figures.data(), static_cast<int>(figures.size()), MPI_INT64_T, how,
                 stage.private_world);
}

void raise(std::int64_t& largest, std::int64_t value) { largest = std::max(largest, value); }

[[noreturn]] void fail_with_errno() { throw Error{std::strerror(errno)}; }

class Descriptor {
 public:
  explicit Descriptor(const std::string& path)
      : number_{open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR)} {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  /// Holes would be unfairly quick to read.
  void write_zeros(std::int64_t start, std::int64_t end) const {
    if (number_ < 0) fail_with_errno();
    constexpr std::int64_t kPiece = 1 << 20;
    const std::vector<char> zeros(static_cast<std::size_t>(std::min(kPiece, end - start)));
    while (start < end) {
      const ssize_t written =
          pwrite(number_, zeros.data(), static_cast<std::size_t>(std::min(kPiece, end - start)), start);
      if (written < 0 && errno != EINTR) fail_with_errno();
      start += std::max<ssize_t>(written, 0);
    }
    // Otherwise the data would be written out while the replay is timed.
    if (fdatasync(number_) != 0 && errno != EINVAL) fail_with_errno();
  }

 private:
  int number_;
};

}  // namespace

std::string mpi_error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  PMPI_Error_string(code, text.data(), &length);
  std::string line = text.data();
  std::ranges::replace(line, '\n', ' ');
  return line;
}

void ScratchFiles::make_exist(const File& file) {
  if (access(file.path.c_str(), F_OK) != 0) const Descriptor made{file.path};
}

void ScratchFiles::measure(const Stage& stage) {
  const Figures zeros(files_.size());
  Figures has_view = zeros, is_created = zeros, read_end = zeros, written_end = zeros, shared_seek = zeros;
  Figures shared_read = zeros, own_size = zeros;
  for (const auto& [id, use] : stage.plan.storage.files) {
    const std::size_t file = numbers_.at(stage.definition(id).name);
    raise(has_view[file], stage.plan.storage.files_with_views.contains(use.own_number) ? 1 : 0);
    raise(is_created[file], (use.mode & op::kCreates) != 0 ? 1 : 0);
    raise(read_end[file], use.read.end);
    raise(written_end[file], use.written.end);
    raise(shared_seek[file], use.read.shared_total > 0 ? use.furthest_shared_seek : 0);
    raise(shared_read[file], use.read.shared_total);
    raise(own_size[file], std::max(use.read.total, use.written.total));
  }
  Figures own_end = own_size;
  PMPI_Scan(MPI_IN_PLACE, own_end.data(), static_cast<int>(own_end.size()), MPI_INT64_T, MPI_SUM,
            stage.private_world);
  Figures all_parts = own_end;
  for (Figures* figures : {&has_view, &is_created, &read_end, &written_end, &shared_seek, &all_parts})
    combine(stage, *figures, MPI_MAX);
  combine(stage, shared_read, MPI_SUM);
  for (std::size_t i = 0; i < files_.size(); ++i) {
    File& file = files_[i];
    file.has_view = has_view[i] != 0;
    file.own_start = own_end[i] - own_size[i];
    const std::int64_t read = std::max(read_end[i], shared_seek[i] + shared_read[i]);
    if (file.has_view) {
      file.filled = read > 0 ? all_parts[i] : 0;
    } else if (is_created[i] == 0 || written_end[i] < read) {
      file.filled = read;
    }
  }
}

void ScratchFiles::make_directory(const Stage& stage) {
  std::array<char, PATH_MAX> name{};
  int failure = 0;
  if (stage.world_rank == 0) {
    std::error_code ignored;
    (std::filesystem::absolute(stage.options.io_dir, ignored) / "tracefold-replay-XXXXXX")
        .string()
        .copy(name.data(), name.size() - 1);
    if (mkdtemp(name.data()) == nullptr) {
      failure = errno;
      name = {};
    }
  }
  PMPI_Bcast(name.data(), name.size(), MPI_CHAR, 0, stage.private_world);
  directory_ = name.data();
  if (failure != 0) throw Error{std::strerror(failure)};
  // Open MPI names a semaphore after a file alone, so that name has to be unique too.
  for (std::size_t i = 0; i < files_.size(); ++i)
    files_[i].path = (directory_ / directory_.filename()).string() + "." + std::to_string(i);
}

void ScratchFiles::check_directory() const {
  if (access(directory_.c_str(), W_OK) != 0)
    throw Error{errno == ENOENT ? "not all ranks see the same directory there" : std::strerror(errno)};
  std::uintmax_t needed = 0;
  for (const File& file : files_) needed += static_cast<std::uintmax_t>(file.filled);
  if (needed > std::filesystem::space(directory_).available)
    throw Error{"there is no room for the " + std::to_string(needed) + " bytes that the program read"};
}

void ScratchFiles::fill(const Stage& stage) const {
  const auto ranks = static_cast<std::int64_t>(stage.definitions.processes.size());
  if (stage.world_rank == 0) {
    // A library may be unable to use the place, as if its path has a colon.
    MPI_File probe = MPI_FILE_NULL;
    const int result =
        PMPI_File_open(MPI_COMM_SELF, (directory_ / directory_.filename()).c_str(),
                       MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY, MPI_INFO_NULL, &probe);
    if (result != MPI_SUCCESS) throw Error{mpi_error_text(result)};
    PMPI_File_close(&probe);
  }
  for (std::int64_t turn = stage.world_rank; const File& file : files_) {
    // Small files go to one rank each, and large ones are shared out.
    constexpr std::int64_t kSmallestShare = 1 << 24;
    const std::int64_t share = std::max(file.filled / ranks + 1, kSmallestShare);
    const std::int64_t start = turn++ % ranks * share;
    if (start < file.filled) Descriptor{file.path}.write_zeros(start, std::min(start + share, file.filled));
  }
}

void ScratchFiles::prepare(Stage& stage) {
  for (const Communicator& each : stage.definitions.communicators) {
    if (each.kind == Communicator::Kind::File) numbers_.try_emplace(each.name, numbers_.size());
  }
  if (numbers_.empty()) return;
  files_.resize(numbers_.size());
  measure(stage);

  std::string failure;
  const auto works_on_all_ranks = [&](auto step) {
    try {
      step();
    } catch (const std::exception& error) {
      failure = error.what();
    }
    int failed = failure.empty() ? 0 : 1;
    PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, stage.private_world);
    return failed == 0;
  };
  const auto borrow_memory = [&] {
    outgoing = lend_touched(stage, stage.plan.storage.largest_transfer);
    incoming = lend_touched(stage, stage.plan.storage.largest_transfer);
  };
  if (works_on_all_ranks([&] { make_directory(stage); }) && works_on_all_ranks([&] { check_directory(); }) &&
      works_on_all_ranks([&] { fill(stage); }) && works_on_all_ranks(borrow_memory))
    return;
  release(stage);
  if (!failure.empty())
    throw Error{stage.options.io_dir + ": cannot make the replay's files there: " + failure};
}

void ScratchFiles::remove() const {
  std::error_code ignored;
  if (!directory_.empty()) std::filesystem::remove_all(directory_, ignored);
}

void ScratchFiles::release(const Stage& stage) {
  if (directory_.empty()) return;
  PMPI_Barrier(stage.private_world);
  if (stage.world_rank == 0) remove();
  directory_.clear();
}

}  // namespace tracefold::replay
