#include "runtime/session/bad_settings.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "model/team.hpp"
#include "runtime/host.hpp"
#include "runtime/messages.hpp"
#include "runtime/settings.hpp"

namespace tracefold {
namespace {

/// If so, a bad value may have been given to this rank alone, and rank 0 will not have named it.
bool launcher_has_good_settings() noexcept {
  FirstFailure failure;
  failure.attempt([] {
    const std::string launcher = "/proc/" + std::to_string(getppid());
    const std::vector<std::string> entries = words_in(launcher + "/environ");
    std::vector<const char*> environment(entries.size() + 1);
    std::ranges::transform(entries, environment.begin(), &std::string::c_str);
    load_filter(load_settings(environment.data()), launcher + "/cwd");
  });
  return !failure;
}

/// MPICH's launcher takes a rank that exits before MPI_Init for a program without MPI, whatever the status,
/// and would leave the other ranks waiting. Does nothing under any other launcher.
void ask_launcher_to_end_job(int status) noexcept {
  const char* variable = std::getenv("PMI_FD");
  const std::string_view digits = variable == nullptr ? "" : variable;
  int channel = -1;
  std::from_chars(digits.begin(), digits.end(), channel);
  // A rank's child inherits the variable, and must not end a job that is running.
  ucred peer{};
  socklen_t size = sizeof peer;
  if (launcher_size() == 1 || getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.pid != getppid())
    return;
  constexpr useconds_t kTimeToPassOnStderr = 200'000;
  usleep(kTimeToPassOnStderr);
  std::array<char, 40> request{};
  const int length = std::snprintf(request.data(), request.size(), "cmd=abort exitcode=%d\n", status);
  send(channel, request.data(), static_cast<std::size_t>(length), MSG_NOSIGNAL);
}

}  // namespace

void exit_for_bad_settings(std::string_view problem) noexcept {
  say_once_per_job(problem);
  if (!is_first_launched() && launcher_has_good_settings()) say(problem);
  ask_launcher_to_end_job(kBadInputStatus);
  _exit(kBadInputStatus);
}

}  // namespace tracefold
