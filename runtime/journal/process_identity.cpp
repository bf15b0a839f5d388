#include "runtime/journal/process_identity.hpp"

#include <unistd.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "format/spool/spool_blocks.hpp"
#include "runtime/clock.hpp"
#include "runtime/host.hpp"

namespace tracefold::journal {
namespace {

std::uint64_t own_pid_space() {
  const std::string boot = boot_id();
  return boot.empty() ? 0 : spool::checksum(as_bytes(boot + own_namespace("pid")), 0);
}

/// Nothing if there is no such process, or all its threads have ended.
std::optional<std::uint64_t> start_of(std::uint64_t pid) {
  constexpr std::size_t kState = 0;
  constexpr std::size_t kThreads = 17;
  constexpr std::size_t kStart = 19;
  std::string line;
  std::getline(std::ifstream{"/proc/" + std::to_string(pid) + "/stat"}, line, '\0');
  // The program's name comes first, and may hold any character.
  std::istringstream rest{line.substr(line.rfind(')') + 1)};
  const std::vector<std::string> fields{std::istream_iterator<std::string>{rest}, {}};
  if (fields.size() <= kStart || fields[kState] == "X" || (fields[kState] == "Z" && fields[kThreads] == "1"))
    return std::nullopt;
  return std::stoull(fields[kStart]);
}

}  // namespace

ProcessIdentity ProcessIdentity::own() {
  const auto pid = static_cast<std::uint64_t>(getpid());
  const std::optional<std::uint64_t> start = start_of(pid);
  return {host_name(), pid, start ? own_pid_space() : 0, start.value_or(0)};
}

void ProcessIdentity::put(ByteWriter& out) const {
  out.text(host);
  for (const std::uint64_t number : {pid, pid_space, start}) out.number(number);
}

ProcessIdentity ProcessIdentity::get(ByteReader& in) {
  return {in.text(), in.number(), in.number(), in.number()};
}

std::optional<bool> ProcessIdentity::is_alive() const {
  if (pid_space == 0 || pid_space != own_pid_space()) return std::nullopt;
  return start_of(pid) == start;
}

bool ProcessIdentity::seems_alive(Nanoseconds last_sign) const {
  const Nanoseconds now = realtime_now();
  return is_alive().value_or(std::max(now, last_sign) - std::min(now, last_sign) < kLongestSilence);
}

}  // namespace tracefold::journal
