#pragma once

#include <vector>

#include "format/otf2/event_stream.hpp"
#include "format/otf2/foreign_records.hpp"

namespace tracefold::otf2 {

/// Turns one location's records of teams, tasks, locks and threads into operations.
class ThreadMeanings {
 public:
  ThreadMeanings(const ArchiveDefinitions& archive, std::uint32_t location, EventStream& stream)
      : archive_{archive}, location_{location}, stream_{stream} {}

  /// Does nothing for other records.
  void add(std::int64_t record, const RecordArguments& arguments);

 private:
  using Task = std::array<std::uint64_t, 3>;  ///< Team, creator and generation.

  [[nodiscard]] std::int64_t team_of(std::uint64_t comm) const;
  void begin_team(std::uint64_t comm);
  void switch_to(const Task& task);
  void complete(const Task& task);

  const ArchiveDefinitions& archive_;
  std::uint32_t location_;
  EventStream& stream_;
  std::int64_t latest_team_ = op::kUnknown;
  std::vector<Task> running_;
};

}  // namespace tracefold::otf2
