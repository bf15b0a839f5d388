#pragma once

#include <array>
#include <memory>
#include <vector>

#include "compression/delta_sampler.hpp"
#include "compression/field_coding.hpp"
#include "compression/field_cursor.hpp"
#include "compression/flow_counts.hpp"
#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Gives back one location's events, one at a time, in memory that does not depend on their number.
/// Communicators have the run's ids. Counter values are absent.
class Expander {
 public:
  enum class Times { None, Drawn };

  Expander(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location, Times times);

  /// False at the end. The event's values last until the next call.
  bool next(Event& event);

 private:
  struct StepCursor;
  struct Exit {
    std::uint32_t target = Edge::kReturn;
    StepCursor* cursor = nullptr;
    std::unique_ptr<DeltaSampler> deltas;
  };

  struct StepCursor {
    std::uint32_t node;
    const Step* step;
    PatternCursor branch;
    std::vector<Exit> exits;
    std::vector<FieldCursor> fields;
  };

  StepCursor* cursor_at(std::uint32_t node, std::uint32_t step);

  const FoldedTrace& trace_;
  const Definitions& definitions_;
  std::uint32_t location_;
  FlowCounts counts_;  ///< Empty unless times are drawn.
  std::vector<std::vector<std::unique_ptr<StepCursor>>> cursors_;
  StepCursor* current_ = nullptr;
  std::vector<StepCursor*> callers_;
  std::uint64_t events_left_;
  Nanoseconds time_;
  double fraction_ = 0;
  RequestAges requests_;
  std::array<std::int64_t, kMaxValues> values_{};
};

}  // namespace tracefold
