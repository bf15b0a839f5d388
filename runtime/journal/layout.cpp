#include "runtime/journal/layout.hpp"

#include <fmt/format.h>

namespace tracefold::journal {

std::filesystem::path RankFiles::live_in_memory() const {
  return fmt::format("/dev/shm/tracefold-{:016x}-{}", job, live_name());
}

std::filesystem::path scratch_folder(const std::filesystem::path& scratch, std::uint64_t job) {
  return scratch / fmt::format("tracefold-{:016x}", job);
}

}  // namespace tracefold::journal
