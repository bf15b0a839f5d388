#include "cli/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "format/file.hpp"

namespace tracefold::cli {
namespace {

std::vector<char*> argument_vector(const std::vector<std::string>& command) {
  std::vector<char*> pointers;
  pointers.reserve(command.size() + 1);
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void become(const std::vector<std::string>& command) {
  const std::vector<char*> arguments = argument_vector(command);
  execvp(arguments.front(), arguments.data());
  throw system_failure("cannot run '" + command.front() + "'");
}

std::string output_of(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("cannot make a pipe");
  const Descriptor reading{ends[0]};
  Descriptor writing{ends[1]};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command.front().c_str(), &actions, nullptr,
                                   argument_vector(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw system_failure("cannot run '" + command.front() + "'", failure);
  writing.close();

  std::string output = rest_of(reading.get(), "the output of '" + command.front() + "'");
  waitpid(child, nullptr, 0);
  return output;
}

std::string rest_of(int descriptor, const std::string& name) {
  std::string text;
  std::array<char, 65536> piece{};
  for (ssize_t size = 0; (size = read(descriptor, piece.data(), piece.size())) != 0;) {
    if (size > 0) {
      text.append(piece.data(), static_cast<std::size_t>(size));
    } else if (errno != EINTR) {
      throw system_failure("cannot read " + name);
    }
  }
  return text;
}

}  // namespace tracefold::cli
