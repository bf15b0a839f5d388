#pragma once

#include <optional>

#include "analysis/export/outline.hpp"
#include "analysis/export/partners.hpp"
#include "model/operations.hpp"
#include "model/support/progress.hpp"

namespace tracefold {

/// Adds one location after another to an outline.
class MilestoneFinder final : private PassageSink {
 public:
  MilestoneFinder(const OpenTrace& trace, const Selection& selection, Outline& outline, Progress& progress);

  void add_location(std::uint32_t location, Nanoseconds jump_to);

 private:
  /// What the start of a request will turn out to be is only known at its end.
  struct OpenRequest {
    MilestoneId id = 0;
    Milestone start;
  };

  void start(const Prefix& prefix) override;
  bool take(const Event& event) override;
  void take_operation(const Event& event);
  void open(std::int64_t request, const Milestone& start);
  /// Nothing if its start was not seen, or was that of another `kind` of request.
  std::optional<OpenRequest> close(std::int64_t request, Milestone::Kind kind);
  void add_send(const op::Send& message, std::optional<std::int64_t> request);
  void add_receive(const op::Send& message, std::optional<std::int64_t> request);
  void add_collective(std::int64_t comm, std::int64_t root, op::CollectiveKind kind);
  void end_collective(const op::CollectiveDone& call);
  void add_end(Milestone::Kind kind, MilestoneId start, bool is_partial = false);

  /// These leave `milestone` a Mark if it takes no part.
  void describe_message(Milestone& milestone, Milestone::Kind kind, const op::Send& message);
  void describe_join(Milestone& milestone, std::int64_t comm, std::int64_t root, op::CollectiveKind kind);
  Outline::Series& series_of(CommId comm);

  const OpenTrace& trace_;
  const Definitions& definitions_;
  const Selection& selection_;
  Outline& outline_;
  MilestoneFile& file_;
  Progress& progress_;
  WaitMeter meter_;
  Partners partners_;

  std::uint32_t rank_ = 0;
  Outline::Passage* passage_ = nullptr;
  Milestone here_;    ///< A Mark at the latest event.
  Milestone before_;  ///< And at the one before.
  std::map<std::int64_t, OpenRequest> requests_;
  std::map<LaneId, std::uint64_t> early_receives_;  ///< Between a jump and the selection.
};

}  // namespace tracefold
