// Where the threads of an unfinished job are, and what they wait for.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

/// What a thread's current MPI call waits for. Wrappers write it, and the journal stores it word for word.
struct Waits {
  static constexpr std::size_t kWords = 128;
  std::array<std::int64_t, kWords> words{};
  bool operator==(const Waits&) const = default;
};

struct Whereabouts {
  struct OpenCall {
    RegionId region = 0;
    SiteId site = kUnknownSite;
    Nanoseconds length = 0;  ///< Until the process's last sign of life.
  };

  struct Thread {
    std::uint32_t location = 0;
    std::vector<OpenCall> stack;   ///< The program region first.
    Waits waits;                   ///< With the process's own numbers: see Process::communicators.
    Nanoseconds seen_at = 0;       ///< Its last sign of life, since 1970.
    bool outlives_others = false;  ///< Whether any thread of its process has ended.
    // For the times in `waits`.
    std::uint64_t ticks_at_last_sign = 0;
    double nanoseconds_per_tick = 0;
  };

  /// `Unknown`: it left no journal, or that is on another node's scratch storage.
  enum class Life : std::uint8_t { Running, Ended, Unknown };

  Definitions definitions;
  std::vector<Life> ranks;
  std::vector<Thread> threads;       ///< By rank, then thread. Those that have ended are left out.
  Nanoseconds skew = 4'000'000'000;  ///< How far each `seen_at` may be off.
};

}  // namespace tracefold
