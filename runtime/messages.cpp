#include "runtime/messages.hpp"

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <string>

#include "format/file.hpp"
#include "model/support/text.hpp"
#include "runtime/own_work.hpp"

namespace tracefold {

namespace {

constinit std::optional<FileIdentity> first_stderr;

std::optional<int> first_number_in(std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    const char* value = std::getenv(name);
    const std::string_view text = value == nullptr ? "" : value;
    if (int number = 0; std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{})
      return number;
  }
  return std::nullopt;
}

}  // namespace

void remember_stderr() { first_stderr = identity_of(STDERR_FILENO); }

void say(std::string_view text) {
  if (first_stderr && *first_stderr != identity_of(STDERR_FILENO)) return;
  const std::string line = "tracefold: " + printable(text) + "\n";
  const SignalDiscard nobody_listens{SIGPIPE};
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
}

std::optional<int> launcher_rank() {
  return first_number_in({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"});
}

int launcher_size() { return first_number_in({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}).value_or(1); }

void say_once_per_job(std::string_view text) {
  if (is_first_launched()) {
    say(text);
  } else {
    sleep(2);
  }
}

}  // namespace tracefold
