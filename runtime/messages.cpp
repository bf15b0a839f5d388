#include "runtime/messages.hpp"

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <string>

#include "model/text.hpp"

namespace tracefold {

void say(std::string_view text) {
  const std::string line = "tracefold: " + printable(text) + "\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
}

std::optional<int> launcher_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    const char* value = std::getenv(name);
    const std::string_view text = value == nullptr ? "" : value;
    if (int rank = 0; std::from_chars(text.data(), text.data() + text.size(), rank).ec == std::errc{})
      return rank;
  }
  return std::nullopt;
}

void say_once_per_job(std::string_view text) {
  if (launcher_rank().value_or(0) == 0) {
    say(text);
  } else {
    sleep(2);
  }
}

}  // namespace tracefold
