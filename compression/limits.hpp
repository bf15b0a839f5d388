// What a folded trace may ask of its readers. docs/limits.md states these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "model/support/error.hpp"

namespace tracefold::limits {

/// Bytes of memory that a section may unfold to: so many for each of its own, and some for free.
inline constexpr std::uint64_t kUnfoldedPerByte = 4096;
inline constexpr std::uint64_t kUnfoldedForFree = std::uint64_t{256} << 20U;

/// Of ranks, threads and communicators, and of the values in a series.
inline constexpr std::uint64_t kItems = std::uint64_t{1} << 31U;
inline constexpr std::uint64_t kEventsOfThread = std::uint64_t{1} << 60U;
/// Of events or nanoseconds, over all threads.
inline constexpr std::uint64_t kSum = std::uint64_t{1} << 63U;

inline constexpr std::size_t kLoopDepth = 128;
inline constexpr std::size_t kSeriesDepth = 32;
inline constexpr std::size_t kHistogramsOfEdge = 64;
inline constexpr std::uint64_t kEventsOfBlock = std::uint64_t{1} << 20U;
/// Up to this many, a reader rebuilds the histograms from the timestamps in a fraction of a second. Beyond
/// it, they are a small share of the file.
inline constexpr std::uint64_t kEventsWithoutHistograms = std::uint64_t{1} << 22U;

/// Of one thread, where they cannot be passed over by whole loops. They would take days.
inline constexpr std::uint64_t kEventsOneByOne = std::uint64_t{1} << 44U;
/// So many are tried, since a loop may follow.
inline constexpr std::uint64_t kEventsTriedOneByOne = std::uint64_t{1} << 22U;

/// `dump --loops` indents no further, and lists the steps of deeper loops in one function as they come.
inline constexpr std::size_t kLevelsShown = 100;

/// In a replay: MPI calls inside each other's callbacks, and the operations of one call.
inline constexpr std::size_t kNestedMpiCalls = 1024;
inline constexpr std::size_t kOperationsOfCall = std::size_t{1} << 22U;

/// `sum + count * each`, which must not pass `most`; `what` names it in the error.
inline std::uint64_t add(std::uint64_t sum, std::uint64_t count, std::uint64_t each, std::uint64_t most,
                         const char* what) {
  if (__builtin_mul_overflow(count, each, &count) || __builtin_add_overflow(sum, count, &sum) || sum > most)
      [[unlikely]] {
    throw Error{std::string{what} + " is beyond the limit of " + std::to_string(most)};
  }
  return sum;
}

inline std::uint64_t add_events(std::uint64_t sum, std::uint64_t count, std::uint64_t each = 1) {
  return add(sum, count, each, kEventsOfThread, "a thread's count of events");
}

inline std::uint64_t add_all_events(std::uint64_t sum, std::uint64_t count, std::uint64_t each = 1) {
  return add(sum, count, each, kSum, "the count of all events");
}

inline std::uint64_t add_time(std::uint64_t sum, std::uint64_t count, std::uint64_t each = 1) {
  return add(sum, count, each, kSum, "a sum of nanoseconds");
}

inline void check_one_by_one(std::uint64_t events) {
  add(0, events, 1, kEventsOneByOne, "the count of a thread's events that have to be read one by one");
}

}  // namespace tracefold::limits
