// Reads the slots of a live file, whose process may be writing them at this moment.
#pragma once

#include <filesystem>
#include <map>

#include "runtime/journal/thread_state.hpp"

namespace tracefold::journal {

struct LiveThread {
  ThreadState state;
  std::vector<Word> records;  ///< Those that follow the state. They can be decoded safely.
  bool has_all_records = false;
  Waits waits;
};

struct LiveContents {
  std::map<std::uint32_t, LiveThread> threads;
  bool is_damaged = false;
  int log_failure = 0;  ///< An errno.
};

/// Throws only if the file cannot be opened.
LiveContents read_live_file(const std::filesystem::path& path, std::uint64_t key);

}  // namespace tracefold::journal
