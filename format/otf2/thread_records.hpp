#pragma once

#include "format/otf2/event_file.hpp"
#include "format/otf2/references.hpp"
#include "format/otf2/thread_survey.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold::otf2 {

/// Writes one location's thread operations. An excerpt or a kill may cut a pair in two: an end without its
/// start is left out, and what is still open is ended with the location.
class ThreadRecords {
 public:
  ThreadRecords(EventFile& file, const References& references, const ThreadSurvey& survey, std::uint32_t rank,
                std::uint32_t location);

  void write(const Event& event);
  void end_all(Nanoseconds time);

 private:
  struct Task {
    std::uint32_t creator, generation;
  };
  struct Stay {
    std::int64_t team;
    OTF2_CommRef comm;
    std::uint32_t members;
    std::vector<Task> tasks;  ///< The implicit one first.
    std::size_t forks;        ///< Those that were open at its start.
  };

  [[nodiscard]] OTF2_CommRef comm_of(std::uint32_t lineup) const {
    return references_.team(process_->first_lineup + lineup);
  }
  void begin_team(Nanoseconds time, const op::TeamBegin& begin);
  void end_team(Nanoseconds time);
  void join(Nanoseconds time);
  void create_task(Nanoseconds time, std::int64_t generation);
  void begin_task(Nanoseconds time, op::TaskBegin begin);
  op::TaskBegin deal_task(std::int64_t team);
  void end_task(Nanoseconds time, bool is_complete);
  template <Tag kTag>
  void write_task(Nanoseconds time, Task task);
  void acquire(Nanoseconds time, const op::LockAcquire& lock);
  void release(Nanoseconds time, const op::LockRelease& lock);
  template <Tag kTag>
  void write_step(Nanoseconds time, std::int64_t sequence);

  EventFile& file_;
  const References& references_;
  const ThreadSurvey::ProcessFacts* process_;
  const ThreadSurvey::LocationFacts* location_;
  RegionCounts counts_;
  std::vector<Stay> stays_;
  std::size_t forks_ = 0;
  // Unnamed tasks, by team.
  std::map<std::int64_t, std::uint32_t> created_;
  std::map<std::int64_t, std::uint64_t> next_dealt_;
  ByteReader orders_;
  std::int64_t order_ = 0;
  FlatMap<std::uint64_t, std::uint32_t> held_;
  std::optional<std::int64_t> own_sequence_;
};

}  // namespace tracefold::otf2
