#include "adapters/os/proc_file.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

namespace tracefold::os {
namespace {

int open_to_read(const char* path) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
}

std::string_view read_start(int descriptor, std::span<char> room) {
  const long size = syscall(SYS_pread64, descriptor, room.data(), room.size(), 0L);
  return {room.data(), static_cast<std::size_t>(std::max(size, 0L))};
}

}  // namespace

void ProcFile::keep_open() { kept_.emplace(Descriptor{open_to_read(path_)}); }

std::string_view ProcFile::read(std::span<char> room) const noexcept {
  if (const int kept = kept_ ? kept_->get() : -1; kept >= 0) return read_start(kept, room);
  const int descriptor = open_to_read(path_);
  if (descriptor < 0) return {};
  const std::string_view text = read_start(descriptor, room);
  syscall(SYS_close, descriptor);
  return text;
}

std::optional<std::uint64_t> take_number(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t:"), text.size()));
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

}  // namespace tracefold::os
