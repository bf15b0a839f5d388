#include "runtime/journal/live_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <tuple>

namespace tracefold::journal {

bool is_safe_to_map(const std::filesystem::path& folder) {
  struct statfs system {};
  if (statfs(folder.c_str(), &system) != 0) return false;
  return system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
         system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC;
}

NamedFile create_file(const std::filesystem::path& path, unsigned mode) {
  NamedFile file{Descriptor{}, path};
  file.descriptor = Descriptor{open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
  file.descriptor.move_out_of_the_way();
  return file;
}

bool LiveFile::extend(std::uint64_t bytes) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && size_ + bytes > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  const bool has_room = file_.use([&](const Descriptor& file) {
    int reason = EINTR;
    while (reason == EINTR)
      reason = posix_fallocate(file.get(), static_cast<off_t>(size_), static_cast<off_t>(bytes));
    // Some file systems keep what they could get.
    if (reason == ENOSPC || reason == EDQUOT) std::ignore = ftruncate(file.get(), static_cast<off_t>(size_));
    errno = reason;
    return reason == 0;
  });
  if (has_room) size_ += bytes;
  return has_room;
}

LiveFile::Lease LiveFile::take() {
  const std::scoped_lock lock{mutex_};
  if (!free_.empty()) {
    const Lease lease = free_.back();
    free_.pop_back();
    return lease;
  }
  const std::uint64_t offset = size_;
  void* pages = MAP_FAILED;
  const auto map = [&](const Descriptor& file) {
    pages = mmap(nullptr, Slot::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(),
                 static_cast<off_t>(offset));
    return pages != MAP_FAILED;
  };
  if (!extend(Slot::kBytes) || !file_.use(map)) return {};
  Slot* const slot = all_.emplace_back(static_cast<Slot*>(pages));
  slot->head.key = key_;
  return {slot, offset};
}

void LiveFile::give_back(const Lease& lease) {
  std::atomic_ref{lease.slot->head.commits}.store(0, std::memory_order_release);
  lease.slot->head.seal = 0;
  lease.slot->head.waits = {};
  const std::scoped_lock lock{mutex_};
  free_.push_back(lease);
}

bool LiveFile::commit(Lease& lease, ByteSpan state) {
  Slot::Head& head = lease.slot->head;
  const std::uint64_t next = head.commits + 1;
  std::uint64_t offset = lease.offset + offsetof(Slot, states) + next % 2 * Slot::kStateBytes;
  if (state.size() <= Slot::kStateBytes) {
    std::ranges::copy(state, lease.slot->states[next % 2].begin());
  } else {
    spool::Chunk& room = lease.large_states[next % 2];
    if (room.size < state.size()) {
      const std::scoped_lock lock{mutex_};
      const spool::Chunk larger{size_, (2 * state.size() / Slot::kBytes + 1) * Slot::kBytes};
      if (!extend(larger.size)) return false;
      room = larger;
    }
    offset = room.offset;
    if (!file_.use([&](const Descriptor& file) { return write_at(file, state, offset); })) return false;
  }
  head.places[next % 2] = {offset, state.size(), spool::checksum(state, key_ + next)};
  std::atomic_ref{head.commits}.store(next, std::memory_order_release);
  return true;
}

void LiveFile::note_failure(int reason) {
  const std::scoped_lock lock{mutex_};
  for (Slot* slot : all_) slot->head.failure = static_cast<std::uint64_t>(reason);
}

}  // namespace tracefold::journal
