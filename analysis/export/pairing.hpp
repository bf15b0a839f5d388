// Brings together the ends of messages and the members of collectives, as they are reached.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "analysis/export/outline.hpp"

namespace tracefold {

/// The time of a cause that lies past the end of its passage, and so after the selection. All that follows
/// from it is later still.
inline constexpr Nanoseconds kBeyond = Nanoseconds{1} << 63U;

/// Which Sends, Posts and Joins an excerpt keeps. Only the exceptions are listed, so it stays small.
struct Verdicts {
  std::unordered_set<MilestoneId> dropped;  ///< Their operation is only partly in the selection.
  std::unordered_set<MilestoneId> carried;  ///< Posts before the selection, of messages in it.
  bool jumped_too_far = false;              ///< Something in the selection could not be lined up.
  /// Receives and collectives that were jumped over, though their causes do not come before the selection.
  std::uint64_t premature = 0;
  /// Lanes that were never empty after a jump. One message may have been overtaken by all the others.
  std::uint64_t unconfirmed_lanes = 0;
};

/// One end of an operation. Its milestone already has its time.
struct End {
  MilestoneId id;
  const Milestone& milestone;
  std::uint32_t rank;
  std::uint32_t location;
};

class MessagePairing {
 public:
  MessagePairing(const Outline& outline, const Selection& selection, Verdicts& verdicts);

  /// Returns the location that has posted its receive already, or kNone.
  std::uint32_t send(const End& end);
  void post(const End& end);
  /// When the message was sent: 0 if that cannot be known, and nothing if it is not sent yet.
  [[nodiscard]] std::optional<Nanoseconds> sent_at(MilestoneId post) const;
  /// A receive that is left unpaired after a jump still needs some message to be under way on its lane.
  /// Since when there is one, or nothing. 0 for any other receive.
  [[nodiscard]] std::optional<Nanoseconds> lane_filled_at(MilestoneId post) const;
  [[nodiscard]] std::uint32_t sender_of(MilestoneId post) const {
    return receives_.at(post).channel.first[1];
  }
  /// For a receive without a send after a jump: if one with another tag is waiting, the two ends of the lane
  /// were cut at different messages. Discards that one, and says whether there was any.
  bool realign(MilestoneId post);
  void complete(const End& end);
  void finish();

 private:
  using Channel = std::pair<LaneId, std::uint32_t>;  ///< With the tag.
  struct Sent {
    MilestoneId id;
    Nanoseconds time;
    std::int64_t bytes;
  };
  struct Receive {
    Channel channel;
    std::uint32_t location = 0;
    std::int64_t bytes = 0;
    Nanoseconds posted_at = 0;
    bool is_skipped = false;
    std::optional<Sent> sent;
  };

  /// Counts go on from those that were jumped over.
  struct Lane {
    std::uint64_t sent, posted, received, first_paired;
    Nanoseconds filled_at = 0;
    bool has_been_empty = false;
    bool has_kept_message = false;
  };

  bool skips(const LaneId& lane, bool sends);
  void drop(const Sent& sent);

  const Outline& outline_;
  const Selection& selection_;
  Verdicts& verdicts_;
  std::map<LaneId, Lane> lanes_;
  std::multimap<Channel, Sent> sends_;
  std::multimap<Channel, MilestoneId> posts_;
  std::unordered_map<MilestoneId, Receive> receives_;
};

class CollectivePairing {
 public:
  CollectivePairing(const Outline& outline, const Selection& selection, Verdicts& verdicts);

  /// Says whether other members may be able to finish now.
  bool join(const End& end);
  /// When the last of those that it depends on joined: 0 for nobody, and nothing if one has not yet.
  [[nodiscard]] std::optional<Nanoseconds> joined_at(MilestoneId join) const;
  [[nodiscard]] CommId comm_of(MilestoneId join) const { return members_.at(join).meeting.first; }
  void leave(const End& end);
  void finish();

 private:
  using MeetingId = std::pair<CommId, std::uint64_t>;
  struct Meeting {
    std::uint32_t to_join = 0, to_leave = 0;
    Nanoseconds latest = 0;
    std::optional<Nanoseconds> root_joined;
    bool is_cut = false;
    std::vector<MilestoneId> selected;  ///< Joins of members that have some part in the selection.
  };
  struct Member {
    MeetingId meeting;
    Milestone::Need need;
    bool is_partial;
    bool waits_beyond = false;
  };

  const Outline& outline_;
  const Selection& selection_;
  Verdicts& verdicts_;
  bool ends_early_;
  std::map<std::pair<CommId, std::uint32_t>, std::uint64_t> joined_;  ///< By communicator and rank.
  std::map<MeetingId, Meeting> meetings_;
  std::unordered_map<MilestoneId, Member> members_;
};

}  // namespace tracefold
