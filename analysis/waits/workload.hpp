#pragma once

#include "analysis/waits/figures.hpp"
#include "analysis/waits/script.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// Adds up how the threads of one rank spend the span of its first thread. The time of idle workers goes to
/// the call paths in which that thread is meanwhile.
class Workload {
 public:
  Workload(const Cast& cast, std::uint32_t rank);

  void enter(const Call& call);
  /// `for_team` is how long the call has waited in a barrier or for tasks.
  void leave(const Call& call, std::span<const Share> shares, std::span<const Sync> syncs, Instant for_team);
  void finish(ThreadResult& first) const;

 private:
  void advance(Instant time);
  void book_idle(Spot spot, double time);
  [[nodiscard]] Instant within_span(Instant from, Instant until) const;

  const Cast& cast_;
  std::uint32_t first_location_;
  std::uint32_t end_location_;
  Instant span_begin_ = 0;
  Instant span_end_ = kAfterAll;
  ThreadSums sums_;

  std::vector<Instant> left_;  ///< By thread: when it left its latest call.
  std::int64_t busy_workers_ = 0;
  Instant now_ = 0;
  double idle_ = 0;  ///< Since the first thread last entered or left a call.
  double idle_before_call_ = 0;
  Tally<std::uint64_t, Cell> idle_cells_;
};

}  // namespace tracefold::waits
