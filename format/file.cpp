#include "format/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

namespace tracefold {
namespace {

template <class Span, class Transfer>
bool transfer_all(Span bytes, std::uint64_t offset, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t moved = transfer(bytes, static_cast<off_t>(offset));
    if (moved < 0 && errno == EINTR) continue;
    if (moved == 0) errno = EIO;
    if (moved <= 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(moved));
    offset += static_cast<std::uint64_t>(moved);
  }
  return true;
}

}  // namespace

Descriptor::Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() { close(); }

void Descriptor::move_out_of_the_way() {
  for (const int lowest : {500, STDERR_FILENO + 1}) {
    if (!is_open() || number_ >= lowest) return;
    if (Descriptor moved{fcntl(number_, F_DUPFD_CLOEXEC, lowest)}; moved.is_open()) *this = std::move(moved);
  }
}

bool Descriptor::close() { return !is_open() || ::close(std::exchange(number_, -1)) == 0; }

FileIdentity identity_of(int descriptor) {
  struct stat status {};
  fstat(descriptor, &status);
  return {status.st_dev, status.st_ino};
}

FileIdentity identity_at(const std::filesystem::path& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return {status.st_dev, status.st_ino};
}

bool write_at(const Descriptor& file, ByteSpan bytes, std::uint64_t offset) {
  // Writing past the limit would raise SIGXFSZ and end the user's program.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  return transfer_all(bytes, offset, [&](ByteSpan rest, off_t at) {
    return pwrite(file.get(), rest.data(), rest.size(), at);
  });
}

bool read_at(const Descriptor& file, std::span<std::uint8_t> bytes, std::uint64_t offset) {
  return transfer_all(bytes, offset, [&](std::span<std::uint8_t> rest, off_t at) {
    return pread(file.get(), rest.data(), rest.size(), at);
  });
}

OutputFile::OutputFile(std::filesystem::path path) : path_{std::move(path)} {
  for (unsigned taken = 0; !file_.is_open(); ++taken) {
    partial_path_ =
        path_.string() + (taken == 0 ? "" : "." + std::to_string(taken)) + std::string{kPartialEnding};
    file_ = Descriptor{open(partial_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    if (!file_.is_open() && errno != EEXIST) throw system_failure("cannot create " + path_.string());
  }
}

OutputFile::~OutputFile() {
  if (file_.is_open()) unlink(partial_path_.c_str());
}

void OutputFile::write(ByteSpan bytes) {
  rewrite(bytes, size_);
  size_ += bytes.size();
}

void OutputFile::rewrite(ByteSpan bytes, std::uint64_t offset) {
  if (!write_at(file_, bytes, offset)) throw system_failure("cannot write " + path_.string());
}

void OutputFile::commit() {
  if (file_.close() && rename(partial_path_.c_str(), path_.c_str()) == 0) return;
  const int cause = errno;
  unlink(partial_path_.c_str());
  throw system_failure("cannot write " + path_.string(), cause);
}

Descriptor open_nameless(const std::string& directory) {
  Descriptor file{open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)};
  if (!file.is_open()) {
    std::string name = directory + "/.tracefold-XXXXXX";
    file = Descriptor{mkostemp(name.data(), O_CLOEXEC)};
    if (!file.is_open()) return file;
    unlink(name.c_str());
  }
  file.move_out_of_the_way();
  return file;
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (!file.is_open() || fstat(file.get(), &status) != 0)
    throw system_failure("cannot read " + path.string());
  if (!S_ISREG(status.st_mode)) throw Error{path.string() + ": not a regular file"};
  if (status.st_size == 0) return;
  void* address =
      mmap(nullptr, static_cast<std::size_t>(status.st_size), PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw system_failure("cannot read " + path.string());
  address_ = address;
  size_ = static_cast<std::size_t>(status.st_size);
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

}  // namespace tracefold
