#pragma once

#include <deque>
#include <optional>

#include "analysis/waits/beat_log.hpp"
#include "analysis/waits/figures.hpp"
#include "analysis/waits/sync_board.hpp"

namespace tracefold::waits {

/// A rank's correction of its clock, and how far the other clocks of Entry were behind when last it left a
/// call.
struct RankClock {
  Instant shifted_at = 0;
  Instant shift = 0;
  Instant lag = 0;
  Instant ideal_lag = 0;

  [[nodiscard]] Instant corrected(Instant time) const;
};

/// Decides for each call of one thread whom it waited for, and for how long.
class Judge {
 public:
  Judge(Cast& cast, std::uint32_t location, Scratch& scratch);

  const Entry& enter(const Call& call, const RankClock& clock);
  /// `ended` holds the answers for the parts that end in this call. Returns what its delayer is to be told.
  std::optional<Complaint> leave(const Call& call, std::span<const Slot* const> ended,
                                 std::span<const Share> shares, RankClock& clock);
  /// The same for a call that only starts something.
  void leave_at_once(const Call& call, std::span<const Share> shares, RankClock& clock);
  std::optional<Complaint> leave_among_threads(const Call& call, const ThreadNeeds& needs,
                                               std::span<const Share> shares, RankClock& clock);
  void hear(const Complaint& complaint);

  [[nodiscard]] const Entry& entry() const { return entry_; }
  [[nodiscard]] Instant useful_so_far() const { return useful_; }
  /// Its waiting in barriers and for tasks so far.
  [[nodiscard]] Instant for_team() const { return for_team_; }
  Figures& figures() { return figures_; }
  /// Returns the end of its log.
  Scratch::Place finish(ThreadResult& result);

 private:
  /// What one call had to wait for.
  struct Needs {
    Bound senders;
    Bound receivers;
    Bound guests;
    Bound causal;                  ///< All that it could not have ended without, whether or not it waited.
    Instant certain = kBeforeAll;  ///< If the call seems to end before this, a clock is wrong.
    WaitKind sender_kind = WaitKind::LateSender;
    WaitKind guest_kind = WaitKind::OtherCollective;
    const Slot* meeting = nullptr;
  };
  struct LateSender {
    Instant sent;
    Instant waited;
    Spot spot;
    std::uint32_t source;
    std::uint64_t beat;
  };
  struct Gathering {
    CommId comm;
    Instant time;
  };

  [[nodiscard]] bool is_cut_off(const Call& call) const;
  void close_beat(const Beat& beat, std::span<const Share> shares, RankClock& clock);
  void need_message(const Slot& slot, const Call& call, Instant leave, Needs& needs);
  void need_guests(const Slot& slot, Instant leave, Needs& needs);
  [[nodiscard]] Instant wait_for(const Bound& bound, const Beat& beat) const;
  void find_wait(const Needs& needs, Beat& beat);
  void follow(const Entry& starter, Beat& beat);
  void find_thread_wait(const ThreadNeeds& needs, const Bound& needed, Beat& beat);
  void check_order(const Slot& slot);
  void close_meeting(const Slot& slot, const Beat& beat);
  void pass_span(const Call& call, const Needs& needs, Beat& beat);
  void weigh_transfers(std::span<const Slot* const> ended, const Call& call, const Beat& beat);
  Instant find_stall(std::span<const Slot* const> ended, const Beat& beat);
  Instant find_put_off(std::span<const Slot* const> ended, const Beat& beat);
  void note_stall(Stall::Kind kind, const Slot& slot, Spot waiting_call, Instant time);
  Instant last_in_step_with(std::uint32_t location);
  void set_in_step(std::uint32_t location, Instant time);
  void count(Metric metric, Spot spot, Instant time);

  Cast& cast_;
  BeatWriter log_;
  Entry entry_;
  Instant left_ = 0;
  Instant shift_ = 0;  ///< The correction in entry_.
  Instant lag_ = 0;
  Instant ideal_ = 0;
  Instant useful_ = 0;
  Entry span_start_;  ///< Uncorrected.
  Instant useful_before_span_ = 0;
  bool has_ended_span_ = false;
  Instant last_arrival_ = 0;

  std::deque<LateSender> late_senders_;
  std::uint64_t receiving_since_ = 0;  ///< The first of the latest beats that each ended one receive alone.
  FlatMap<std::uint64_t, Instant> in_step_;  ///< By location, from the waits between the two.
  std::vector<Gathering> gatherings_;        ///< The latest first.
  Instant all_in_step_ = 0;
  Instant team_in_step_ = 0;
  Instant for_team_ = 0;

  Figures figures_;
  Tally<WideKey, Cell> cells_;
  Tally<WideKey, Stall> stalls_;
  Tally<std::uint64_t, Transfer> transfers_;
};

}  // namespace tracefold::waits
