#include "format/spool/kept_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

namespace tracefold {

KeptFile::KeptFile(NamedFile file)
    : identity_{identity_of(file.descriptor.get())},
      current_{new Descriptor{std::move(file.descriptor)}},
      path_{std::move(file.path)},
      pin_{path_.empty() ? mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, current_.load()->get(), 0) : MAP_FAILED} {
}

KeptFile::~KeptFile() {
  close();
  if (!current_.load()->is_open()) delete current_.load();
}

const Descriptor* KeptFile::descriptor() {
  if (const Descriptor* const file = current_; is_ours(*file)) return file;
  const std::scoped_lock lock{mutex_};
  if (!is_ours(*current_) && !path_.empty() && identity_at(path_) == identity_) {
    Descriptor again{open(path_.c_str(), O_RDWR | O_CLOEXEC)};
    if (!again.is_open()) return nullptr;
    again.move_out_of_the_way();
    current_ = new Descriptor{std::move(again)};
  }
  if (is_ours(*current_)) return current_;
  errno = EBADF;
  return nullptr;
}

void KeptFile::close() {
  const std::scoped_lock lock{mutex_};
  path_.clear();
  if (is_ours(*current_)) current_.load()->close();
  if (pin_ != MAP_FAILED) munmap(std::exchange(pin_, MAP_FAILED), 1);
}

}  // namespace tracefold
