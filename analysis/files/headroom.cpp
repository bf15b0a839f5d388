#include "analysis/files/headroom.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/text/units.hpp"
#include "model/support/error.hpp"

namespace tracefold {
namespace {

std::string size_of(double bytes) { return size_text(static_cast<std::uint64_t>(std::min(bytes, 0x1p63))); }

}  // namespace

void require_disk(const std::filesystem::path& place, double events, double bytes_each) {
  std::error_code failure;
  const std::filesystem::space_info space = std::filesystem::space(place, failure);
  // Some file systems have no size to tell.
  if (failure || space.capacity == 0 || events * bytes_each <= static_cast<double>(space.free)) return;
  throw Error{
      fmt::format("{:.3g} events would take at least {}, and the disk has {} free; choose fewer of them",
                  events, size_of(events * bytes_each), size_text(space.free))};
}

void require_memory(double bytes, const char* what) {
  double memory = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    memory = std::min(memory, static_cast<double>(limit.rlim_cur));
  if (bytes > memory) {
    throw Error{fmt::format("{} would take at least {} of memory, and there is {}", what, size_of(bytes),
                            size_of(memory))};
  }
}

}  // namespace tracefold
