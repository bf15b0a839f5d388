// What the ranks tell each other while their calls are replayed.
#pragma once

#include <algorithm>

#include "analysis/waits/script.hpp"

namespace tracefold::waits {

/// When a thread entered a call, on each of the analysis's clocks.
struct Entry {
  Instant time = kBeforeAll;      ///< Corrected, so that no message arrives before it left.
  Instant unpaused = kBeforeAll;  ///< Had the recorder never stopped any thread.
  Instant ideal = kBeforeAll;     ///< Had communication taken no time either.
  std::uint64_t beat = 0;
  std::uint32_t location = kNone;
};

/// The latest of some entries. It names the one that would have been last without the recorder.
struct Bound {
  Entry cause;
  Instant time = kBeforeAll;
  Instant ideal = kBeforeAll;

  void add(const Entry& entry) { add(Bound{entry, entry.time, entry.ideal}); }
  void add(const Bound& other) {
    if (other.cause.unpaused > cause.unpaused ||
        (other.cause.unpaused == cause.unpaused && other.cause.location < cause.location))
      cause = other.cause;
    time = std::max(time, other.time);
    ideal = std::max(ideal, other.ideal);
  }
};

/// Where the answer to a started part goes. An answer with an old serial number is too late.
struct Ticket {
  std::uint32_t rank = 0;
  std::uint32_t slot = 0;
  std::uint64_t serial = 0;
};

/// A send or a posted receive, as its other end sees it.
struct Offer {
  Entry entry;
  Instant uncorrected = kBeforeAll;
  Instant away_from = 0;  ///< See Part.
  Instant away_until = 0;
  Spot spot;
};

struct Message {
  std::uint32_t to = 0;
  CommId comm = 0;
  std::int32_t tag = 0;
  Ticket ticket;
  Offer offer;
};

/// The receive for a send; or, without an entry, word that none was posted in time.
struct Reply {
  Ticket ticket;
  Offer offer;
};

/// A send has ended at that uncorrected time, and has had no reply.
struct Query {
  std::uint32_t to = 0;
  Instant until = 0;
  Ticket ticket;
};

struct Arrival {
  std::uint32_t to = 0;
  CommId comm = 0;
  std::uint64_t number = 0;  ///< Among the collectives of the communicator.
  Ticket ticket;
  Entry entry;
  Instant leave = 0;
  Shape shape = Shape::Barrier;
  bool is_root = false;
  bool gives = false;
  bool takes = false;
};

/// Asks for a guest's verdict although others have not come, since nobody can go on.
struct Plea {
  std::uint32_t to = 0;
  CommId comm = 0;
  std::uint64_t number = 0;
  Ticket ticket;
};

struct Verdict {
  Ticket ticket;
  Bound needed;
  Instant first_leave = kBeforeAll;
  bool is_whole = false;   ///< All members came, and for the same thing.
  bool joins_all = false;  ///< All were in the call at one moment.
};

/// A thread has waited for the addressee's beat, until that time.
struct Complaint {
  std::uint32_t location = 0;
  std::uint32_t waiter = 0;
  std::uint64_t beat = 0;
  Instant until = 0;
};

/// One part of a rank's, from its start to its end.
struct Slot {
  Part part;
  std::uint64_t serial = 0;
  bool is_answered = true;
  bool is_awaited = false;
  Offer own;
  Instant useful_before = 0;
  std::uint64_t number = 0;  ///< Of a collective.
  Offer other;
  Verdict verdict;
};

}  // namespace tracefold::waits
