#include "format/spool/kept_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

namespace tracefold {

KeptFile::KeptFile(NamedFile file)
    : current_{new Opening{std::move(file.descriptor)}}, path_{std::move(file.path)} {}

KeptFile::KeptFile(Descriptor nameless, std::filesystem::path directory)
    : current_{new Opening{std::move(nameless)}}, is_nameless_{true}, path_{std::move(directory)} {
  pin(current_.load()->descriptor);
}

KeptFile::~KeptFile() {
  close();
  if (!current_.load()->descriptor.is_open()) delete current_.load();
}

void KeptFile::pin(const Descriptor& file) {
  unpin();
  pinned_bytes_ = 1;
  void* const pages = mmap(nullptr, pinned_bytes_, PROT_READ, MAP_SHARED, file.get(), 0);
  if (pages != MAP_FAILED) pinned_ = pages;
}

void KeptFile::unpin() {
  if (pinned_ != nullptr) munmap(std::exchange(pinned_, nullptr), pinned_bytes_);
}

/// A mapping outlives its descriptor, and can grow without one.
Descriptor KeptFile::copy_pinned() {
  const std::size_t size = written_bytes_;
  const std::size_t wanted = std::max(size, pinned_bytes_);
  void* const pages = mremap(pinned_, pinned_bytes_, wanted, MREMAP_MAYMOVE);
  if (pages == MAP_FAILED) return Descriptor{};
  pinned_ = pages;
  pinned_bytes_ = wanted;
  Descriptor copy = open_nameless(path_);
  if (!copy.is_open() || !write_at(copy, {static_cast<const std::uint8_t*>(pages), size}, 0))
    return Descriptor{};
  pin(copy);
  return copy;
}

Descriptor KeptFile::open_again() {
  if (pinned_ != nullptr) return copy_pinned();
  if (path_.empty() || identity_at(path_) != current_.load()->identity) {
    errno = EBADF;
    return Descriptor{};
  }
  Descriptor again{open(path_.c_str(), O_RDWR | O_CLOEXEC)};
  again.move_out_of_the_way();
  return again;
}

const Descriptor* KeptFile::descriptor() {
  if (const Opening* const opening = current_; opening->is_intact()) return &opening->descriptor;
  const std::scoped_lock lock{mutex_};
  if (!current_.load()->is_intact()) {
    Descriptor again = open_again();
    if (!again.is_open()) return nullptr;
    const FileIdentity identity = is_nameless_ ? identity_of(again.get()) : current_.load()->identity;
    current_ = new Opening{std::move(again), identity};
  }
  // It may have been closed once more meanwhile.
  if (current_.load()->is_intact()) return &current_.load()->descriptor;
  errno = EBADF;
  return nullptr;
}

bool KeptFile::confirm_write(const Descriptor& file, std::uint64_t end) {
  if (!is_nameless_) return true;
  for (std::uint64_t known = written_bytes_;
       known < end && !written_bytes_.compare_exchange_weak(known, end);) {
  }
  const Opening* const opening = current_;
  if (&opening->descriptor == &file && opening->is_intact()) return true;
  errno = EBADF;
  return false;
}

void KeptFile::close() {
  const std::scoped_lock lock{mutex_};
  path_.clear();
  if (current_.load()->is_intact()) current_.load()->descriptor.close();
  unpin();
}

}  // namespace tracefold
