#include "runtime/host.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <filesystem>
#include <fstream>

namespace tracefold {

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string boot_id() {
  std::string id;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> id;
  return id;
}

std::string own_namespace(const std::string& kind) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/" + kind, ignored);
}

std::vector<std::string> words_in(const std::string& path) {
  std::vector<std::string> words;
  std::ifstream file{path};
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

}  // namespace tracefold
