// The program and its shared libraries, including those that it has unloaded again.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "runtime/clock.hpp"

namespace tracefold {

struct Module {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bias = 0;  ///< From addresses in the file to those in memory.
  std::string name;
  std::string path;

  [[nodiscard]] bool contains(std::uint64_t address) const { return address >= start && address < end; }
};

struct CodeAddress {
  std::uint64_t address = 0;
  const Module* unloaded = nullptr;  ///< Where it was, if that module is gone.
};

/// With `find_files`, each path is one that can be opened from any directory; that takes longer.
std::vector<Module> loaded_modules(bool find_files);

/// One entry of a list that only grows, and that drains read without a lock. After an unload, the same
/// addresses may come to mean other functions.
struct Unload {
  Module module;
  Ticks when = 0;
  std::atomic<const Unload*> next{nullptr};
};

/// Stands before the first real entry.
const Unload& unload_history();
void note_unload(Module module, Ticks when);

}  // namespace tracefold
