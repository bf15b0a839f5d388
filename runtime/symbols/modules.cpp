#include "runtime/symbols/modules.hpp"

#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <span>

namespace tracefold {
namespace {

/// The loader keeps a path as it was given, which a change of directory breaks; the kernel's is absolute.
std::map<std::uint64_t, std::string> mapped_files_by_end() {
  std::map<std::uint64_t, std::string> files;
  std::ifstream maps{"/proc/thread-self/maps"};
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    files[std::stoull(line.substr(line.find('-') + 1), nullptr, 16)] =
        path == std::string::npos ? "" : line.substr(path);
  }
  return files;
}

int add_module(dl_phdr_info* info, std::size_t /*size*/, void* modules) {
  Module module{UINT64_MAX, 0, info->dlpi_addr, std::filesystem::path{info->dlpi_name}.filename(),
                info->dlpi_name};
  for (const ElfW(Phdr) & segment : std::span{info->dlpi_phdr, info->dlpi_phnum}) {
    if (segment.p_type != PT_LOAD) continue;
    module.start = std::min<std::uint64_t>(module.start, module.bias + segment.p_vaddr);
    module.end = std::max<std::uint64_t>(module.end, module.bias + segment.p_vaddr + segment.p_memsz);
  }
  static_cast<std::vector<Module>*>(modules)->push_back(std::move(module));
  return 0;
}

Unload& history_start() {
  static auto* const start = new Unload;
  return *start;
}

}  // namespace

std::vector<Module> loaded_modules(bool find_files) {
  std::vector<Module> modules;
  dl_iterate_phdr(add_module, &modules);
  if (!find_files) return modules;
  const auto files = mapped_files_by_end();
  for (Module& module : modules) {
    if (const auto file = files.upper_bound(module.start); file != files.end()) module.path = file->second;
    if (!module.name.empty()) continue;
    // The program itself has no name here, but the kernel keeps it within reach even if it was rebuilt.
    constexpr std::string_view kDeleted = " (deleted)";
    const bool replaced = module.path.ends_with(kDeleted);
    module.name =
        std::filesystem::path{module.path.substr(0, module.path.size() - (replaced ? kDeleted.size() : 0))}
            .filename();
    if (replaced || access(module.path.c_str(), R_OK) != 0) module.path = "/proc/thread-self/exe";
  }
  return modules;
}

const Unload& unload_history() { return history_start(); }

void note_unload(Module module, Ticks when) {
  static std::mutex mutex;
  static Unload* latest = &history_start();
  const std::scoped_lock lock{mutex};
  auto* entry = new Unload{std::move(module), when};
  latest->next = entry;
  latest = entry;
}

}  // namespace tracefold
