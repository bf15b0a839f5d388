// The events through which locations depend on each other, kept on disk so that memory does not grow with
// them.
#pragma once

#include <filesystem>
#include <vector>

#include "format/file.hpp"
#include "model/event.hpp"

namespace tracefold {

/// A position in a MilestoneFile.
using MilestoneId = std::uint64_t;

struct Milestone {
  /// A receive is a Post and a Complete, and a collective a Join and a Finish, whether it blocks or not.
  enum class Kind : std::uint8_t { Mark, Send, Post, Complete, Join, Finish, Alone };
  /// Whose Join a Finish has to follow.
  enum class Need : std::uint8_t { Nobody, Root, All };

  std::uint64_t event = 0;  ///< Counted from the start of the location's passage.
  Nanoseconds source_time = 0;
  Nanoseconds waited = 0;  ///< As WaitMeter sums it.
  Nanoseconds time = 0;    ///< The exported one.
  MilestoneId start = 0;   ///< A Complete's Post, or a Finish's Join.
  std::int64_t bytes = 0;
  CommId comm = 0;
  std::uint32_t peer = 0;  ///< A world rank; of a Join, the root.
  std::uint32_t tag = 0;
  Kind kind = Kind::Mark;
  Need need = Need::Nobody;
  bool is_root : 1 = false;
  bool is_implied : 1 = false;  ///< The start of a blocking call, which borrows the event before its end.
  bool is_partial : 1 = false;  ///< A collective that has members outside the selection.
  bool is_fixed : 1 = false;    ///< The time since the milestone before is never scaled.
};

/// Holds one location's milestones after another's. It has no name, so nothing is left of it.
class MilestoneFile {
 public:
  explicit MilestoneFile(const std::filesystem::path& directory);

  [[nodiscard]] MilestoneId size() const { return stored_ + tail_.size(); }
  MilestoneId append(const Milestone& milestone);
  void replace(MilestoneId id, const Milestone& milestone);
  /// Call before any load() or store().
  void flush();

  void load(MilestoneId first, std::span<Milestone> milestones) const;
  void store(MilestoneId first, std::span<const Milestone> milestones);

 private:
  Descriptor file_;
  MilestoneId stored_ = 0;
  std::vector<Milestone> tail_;
};

struct MilestoneRange {
  MilestoneId first = 0, end = 0;
};

class MilestoneCursor {
 public:
  /// If it `updates`, changes to current() are stored. `batch` is how many it holds in memory.
  MilestoneCursor(MilestoneFile& file, MilestoneRange range, bool updates = false, std::size_t batch = 1024);

  [[nodiscard]] bool at_end() const { return held_.empty(); }
  [[nodiscard]] MilestoneId id() const { return range_.first + position_; }
  Milestone& current() { return held_[position_]; }
  void advance() {
    if (++position_ == held_.size()) next_batch();
  }

 private:
  void next_batch();

  MilestoneFile* file_;
  MilestoneRange range_;  ///< From the first that is held.
  bool updates_;
  std::size_t batch_;
  std::vector<Milestone> held_;
  std::size_t position_ = 0;
};

}  // namespace tracefold
