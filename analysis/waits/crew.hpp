// The processes that replay ranks, and how letters pass between them.
#pragma once

#include <tuple>
#include <vector>

#include "model/team.hpp"

namespace tracefold::waits {

/// Gives each process a block of neighbouring ranks, since those talk most.
class Allotment {
 public:
  Allotment(std::size_t ranks, int processes) : ranks_{ranks}, processes_{std::size_t(processes)} {}

  [[nodiscard]] std::uint32_t first_of(int process) const {
    return static_cast<std::uint32_t>((std::size_t(process) * ranks_ + processes_ - 1) / processes_);
  }
  [[nodiscard]] int owner_of(std::uint32_t rank) const {
    return static_cast<int>(rank * processes_ / ranks_);
  }

 private:
  std::size_t ranks_;
  std::size_t processes_;
};

/// Works in rounds: each process goes on until it needs a letter, and then all swap what they have written.
class Crew {
 public:
  /// What a process would do if nobody had written anything. The least one is carried out.
  using Proposal = std::tuple<std::int64_t, std::int64_t, std::int64_t>;
  static constexpr Proposal kNothingLeft{INT64_MAX, 0, 0};

  /// The team's send() must not wait for the receiver.
  Crew(Team& team, std::size_t ranks);

  [[nodiscard]] std::uint32_t first_rank() const { return first_; }
  [[nodiscard]] std::uint32_t end_rank() const { return end_; }
  [[nodiscard]] bool has(std::uint32_t rank) const { return rank >= first_ && rank < end_; }
  [[nodiscard]] Team& team() const { return team_; }
  [[nodiscard]] const Allotment& allotment() const { return allotment_; }

  ByteWriter& outbox_for(std::uint32_t rank) { return outboxes_[std::size_t(allotment_.owner_of(rank))]; }

  /// Has `read` take one letter at a time. False if no process had any for another.
  bool swap_letters(const std::function<void(ByteReader&)>& read);
  Proposal least(const Proposal& own);

 private:
  Team& team_;
  Allotment allotment_;
  std::uint32_t first_;
  std::uint32_t end_;
  std::vector<ByteWriter> outboxes_;
};

}  // namespace tracefold::waits
