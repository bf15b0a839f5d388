// Every timestamp and counter value of one location, entropy-coded apart from the events they belong to.
#pragma once

#include <array>
#include <vector>

#include "compression/timestamps/block_coder.hpp"
#include "compression/timestamps/bounded_fit.hpp"

namespace tracefold {

/// Gathers events into blocks that can each be decoded alone.
class TimestampEncoder {
 public:
  /// `bound` is how far a decoded timestamp may be from the true one.
  TimestampEncoder(Nanoseconds bound, Nanoseconds begin, std::size_t counters);

  /// A context's number is a small number that similar events of one kind share; the bytes do not depend on
  /// which. A time that falls is taken as the one before it, and a pause is cut to its delta.
  void add(std::uint32_t context_number, const Event& event);
  /// The same for each event, but quicker.
  void add(std::span<const std::uint32_t> context_numbers, std::span<const Event> events);

  /// The block should be taken now. It has room for a thousand more events.
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool empty() const { return deltas_.empty(); }
  /// The decoded time of the last event of the block that was taken last; at first, `begin`.
  [[nodiscard]] Nanoseconds last_time() const { return last_time_; }

  /// Codes the events added since the last call.
  Bytes take_block();
  /// After take_block(), which keeps its memory for the next block.
  void release_memory();

 private:
  struct Context {
    std::uint32_t number = 0;  ///< The caller's.
    std::uint32_t events = 0;
    std::uint32_t first_turn = 0;
    std::uint32_t written = 0;  ///< Lattices.
    EventKind kind = EventKind::Enter;
    timestamps::ContextPlan plan;
  };
  struct PauseAt {
    std::uint32_t event = 0;
    std::uint32_t length = 0;
    bool is_last = false;
  };

  std::size_t add_usual(std::span<const std::uint32_t> context_numbers, std::span<const Event> events);
  std::uint32_t index_for(std::uint32_t number, EventKind kind);
  void start_moving(Context& context, std::uint32_t bit);
  void plan_contexts(std::uint64_t clock_step);
  void fit_to_bound();
  Bytes write(std::uint64_t clock_step);
  void clear();

  Nanoseconds bound_;
  std::size_t counter_count_;
  Nanoseconds true_time_;
  Nanoseconds last_time_;
  Nanoseconds headroom_;
  std::vector<std::uint32_t> index_of_context_;

  std::vector<Context> contexts_;
  std::size_t series_count_ = 0;
  std::vector<timestamps::LatticeFit> fits_;  ///< For each turn of each context.
  std::array<std::int64_t, kMaxValues> counters_{};
  std::vector<std::uint16_t> context_of_event_;
  std::vector<std::uint64_t> deltas_;  ///< Less pauses. fit_to_bound() turns them into indices of points.
  std::vector<std::int64_t> counter_changes_;
  std::vector<PauseAt> pauses_;
};

}  // namespace tracefold
