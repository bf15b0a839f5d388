// What the analysis has found on one thread.
#pragma once

#include <vector>

#include "analysis/waits/wait.hpp"

namespace tracefold::waits {

/// Nanoseconds, or visits.
struct Cell {
  Metric metric{};
  Spot spot;
  double value = 0;
};

/// The waiting that one call path of this thread caused at one place.
struct Link {
  WaitKind kind{};
  PathId cause = 0;
  Spot late_call;
  Spot waiting_call;
  double short_term = 0;
  double long_term = 0;
  double discount =
      0;  ///< The part of both that does not make the run longer, as several threads lose it at once.
};

/// Time that this thread lost to a request which made no progress.
struct Stall {
  /// It waited for a rank that computed, with a send or a receive; or both computed, and the transfer came
  /// after.
  enum class Kind : std::uint8_t { Send, Receive, PutOff };

  Kind kind = Kind::Send;
  Spot waiting_call;
  std::uint32_t owner = 0;  ///< The location with the request. `start` has its own number for the path.
  Spot start;
  std::uint64_t messages = 0;
  double bytes = 0;
  double time = 0;
};

/// What one place sends and receives, and the time that this takes beside waiting.
struct Transfer {
  Spot spot;
  std::uint64_t small_sends = 0;
  double small_bytes = 0;
  Instant in_small = 0;  ///< In calls with none but small messages.
  Instant in_large = 0;
  /// Waiting for one message, with another there to be received before the thread next sent anything.
  Instant in_wrong_order = 0;
};

inline constexpr std::size_t kSlices = 20;

/// Over all threads of a rank, within the span of its first.
struct ThreadSums {
  std::uint32_t workers = 0;  ///< The most OpenMP workers that it had at once.
  double of_others = 0;       ///< The lives of its other threads, but for the first.
  double work = 0;            ///< Outside MPI and the threads' runtime.
  double for_team = 0;        ///< Waiting in barriers and for tasks.
};

/// Times are within the span, which runs from the end of MPI_Init to the start of MPI_Finalize.
struct Figures {
  Instant span = 0;  ///< Without the recorder's pauses and the waiting that they caused.
  Instant span_end = 0;
  bool communicates = false;
  Instant useful = 0;
  Instant ideal = 0;
  // While messages were under way to this thread:
  Instant hidden = 0;
  Instant exposed = 0;

  ThreadSums threads;  ///< Only on the first thread of several.

  std::uint64_t messages = 0;
  std::uint64_t unmatched_ends = 0;
  std::uint64_t unmatched_collectives = 0;
  std::uint64_t corrections = 0;
  Instant largest_correction = 0;
  /// The waiting that its delays caused, by when in the run they ended.
  std::array<double, kSlices> cost_by_slice{};
};

struct ThreadResult {
  Figures figures;
  std::vector<Cell> cells;
  std::vector<Link> links;
  std::vector<Stall> stalls;
  std::vector<Transfer> transfers;
};

}  // namespace tracefold::waits
