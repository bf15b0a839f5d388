#include "runtime/session/launcher_abort.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "runtime/messages.hpp"

namespace tracefold {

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

}  // namespace tracefold
