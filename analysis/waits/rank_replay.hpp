#pragma once

#include "analysis/waits/forward.hpp"
#include "analysis/waits/judge.hpp"
#include "analysis/waits/mailbox.hpp"
#include "analysis/waits/meetings.hpp"
#include "analysis/waits/workload.hpp"

namespace tracefold::waits {

class PostOffice;

/// Goes through one rank's script. It stops at the end of a call until all that ends there has its answer.
class RankReplay {
 public:
  RankReplay(Cast& cast, std::uint32_t rank, PostOffice& post, Scratch& scratch);

  /// As far as it can.
  void run(Readers& readers);

  void take(const Message& message);
  void take(const Reply& reply);
  void take(const Query& query);
  void take(const Verdict& verdict);
  void take(const Complaint& complaint);

  /// When no rank can go on, the one with the least proposal gives up on some answers. That takes a wrong
  /// clock, or a trace that lacks the other end of something.
  [[nodiscard]] Crew::Proposal proposal() const;
  void give_up();

  void finish(std::vector<ReplayedThread>& threads);

 private:
  Judge& judge_of(std::uint32_t location) { return judges_[location - first_location_]; }
  [[nodiscard]] std::span<const Sync> syncs_of(const Call& call) const {
    return {script_.syncs.data() + sync_, call.syncs};
  }
  void leave(const Call& call, std::span<const Share> shares);
  void advance_past(const Call& call);
  /// Moves the horizon.
  void pass(Instant time);
  void start(const Part& part, const Call& call);
  void start_receive(Slot& slot, const Ticket& ticket);
  void await_answers(const Call& call, std::span<const Part> parts);
  void answer_queries();
  Slot* open_slot(const Ticket& ticket);
  void settle(Slot& slot);
  [[nodiscard]] Ticket ticket_of(const Slot& slot) const { return {rank_, slot.part.slot, slot.serial}; }

  std::uint32_t rank_;
  std::uint32_t first_location_;
  PostOffice& post_;
  std::vector<Judge> judges_;
  RankClock clock_;
  SyncBoard board_;
  std::optional<Workload> workload_;  ///< With several threads.

  Script script_;
  std::size_t call_ = 0;
  std::size_t part_ = 0;
  std::size_t share_ = 0;
  std::size_t sync_ = 0;
  bool is_in_call_ = false;
  bool is_stopped_ = false;
  Instant horizon_ = kBeforeAll;  ///< All receives that were posted before this have been.

  std::vector<Slot> slots_;
  std::uint64_t serial_ = 0;
  std::vector<const Slot*> ended_;
  std::size_t missing_ = 0;
  Mailbox mailbox_;
  std::vector<Query> queries_;
  FlatMap<std::uint64_t, std::uint64_t> collectives_;
};

/// Hands a letter to a rank of this process at once, and keeps others for the next round.
class PostOffice {
 public:
  PostOffice(Cast& cast, Crew& crew, Scratch& scratch);

  void send(const Message& letter);
  void send(const Reply& letter);
  void send(const Query& letter);
  void send(const Arrival& letter);
  void send(const Plea& letter);
  void send(const Verdict& letter);
  void send(const Complaint& letter);
  void wake(std::uint32_t rank) { ready_.push_back(rank); }

  std::vector<ReplayedThread> run(Readers& readers);

 private:
  template <class Letter>
  bool is_forwarded(std::uint32_t rank, const Letter& letter);
  void open(ByteReader& in);
  RankReplay& replay_of(std::uint32_t rank) { return ranks_[rank - crew_.first_rank()]; }

  Cast& cast_;
  Crew& crew_;
  Meetings meetings_;
  std::vector<RankReplay> ranks_;
  std::vector<std::uint32_t> ready_;
};

}  // namespace tracefold::waits
