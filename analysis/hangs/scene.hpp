// An unfinished job with its threads' notes checked, and put in terms of world ranks.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/wait_notes.hpp"
#include "model/whereabouts.hpp"

namespace tracefold::hang {

using Rank = std::uint32_t;
inline constexpr std::int64_t kUnknownPeer = -4;

struct Wait {
  note::Kind kind = note::Kind::Other;
  bool looks_matched = false;  ///< Its peer waits for the other end of such a message.
  CommId comm = kNone;
  std::int64_t peer = kUnknownPeer;  ///< Or root, or op::kAnyPeer.
  std::int64_t tag = 0;              ///< Of a collective: its number, or 0.
  std::string_view collective;

  [[nodiscard]] bool is_message() const { return kind == note::Kind::Send || kind == note::Kind::Receive; }
};

/// Where one thread is.
struct Stop {
  const Whereabouts::Thread* seen = nullptr;
  Rank rank = 0;
  std::uint32_t thread = 0;
  std::span<const Whereabouts::OpenCall> stack;  ///< Without a call that polls.
  std::string_view call;                         ///< Empty outside MPI.
  Nanoseconds length = 0;
  Nanoseconds silence = 0;  ///< If it was last seen long before the others: by how much.
  bool polls = false;
  bool is_held = false;  ///< In MPI, for long enough that all such threads were so at one moment.
  bool among_threads = false;
  bool has_other_requests = false;
  bool waits_for_more = false;
  std::size_t requests = 0;
  std::vector<Wait> waits;
  std::optional<Wait> latest_send;
};

enum class Fate : std::uint8_t { Alive, Finalizing, Gone, Unknown };

class Scene {
 public:
  explicit Scene(const Whereabouts& whereabouts);

  [[nodiscard]] const Definitions& definitions() const { return definitions_; }
  [[nodiscard]] std::size_t ranks() const { return fates_.size(); }
  [[nodiscard]] Fate fate(Rank rank) const { return fates_[rank]; }
  /// Whether the rank will communicate no more.
  [[nodiscard]] bool is_through(Rank rank) const {
    return fate(rank) == Fate::Finalizing || fate(rank) == Fate::Gone;
  }
  [[nodiscard]] Nanoseconds patience() const { return patience_; }
  [[nodiscard]] std::span<const Stop> stops() const { return stops_; }
  [[nodiscard]] std::span<const Stop> stops_of(Rank rank) const {
    return stops().subspan(first_stops_[rank], first_stops_[rank + 1] - first_stops_[rank]);
  }

  /// Those that have ended clearly before all others were last seen, if they are at most half of the job.
  struct Ending {
    std::vector<int> ranks;
    Nanoseconds lead = 0;
  };
  [[nodiscard]] const Ending& first_ending() const { return first_ending_; }

  // For the communicator of a Wait.
  [[nodiscard]] std::span<const int> members(CommId comm) const { return groups_.at(comm).members; }
  /// Those that `rank` can name as peers.
  [[nodiscard]] std::span<const int> peers(CommId comm, Rank rank) const;

  struct Count {
    std::uint32_t collectives = 0;
    bool is_exact = true;  ///< Or else at least so many.
  };
  /// How many collectives the rank has started there.
  [[nodiscard]] Count count_of(Rank rank, CommId comm) const;

 private:
  struct Group {
    std::vector<int> members;  ///< Of an intercommunicator, one group after the other.
    std::size_t first_size = 0;
    std::vector<int> sorted_first;  ///< Only of an intercommunicator.
  };

  void add_stop(const Whereabouts::Thread& thread);
  void read_note(Stop& stop);
  bool read_polls(Stop& stop, note::Head head);
  std::optional<Wait> read_wait(Rank rank, const note::Awaited& awaited);
  CommId usable_comm(Rank rank, std::int64_t own_number);
  void find_the_gone(const Whereabouts& whereabouts);
  void find_the_first_to_end(const Whereabouts& whereabouts, const std::vector<Nanoseconds>& last_signs);
  void find_the_held(Nanoseconds skew);
  void match_messages();

  const Definitions& definitions_;
  Nanoseconds patience_ = 0;
  std::vector<Fate> fates_;
  Ending first_ending_;
  std::vector<Stop> stops_;
  std::vector<std::size_t> first_stops_;
  std::unordered_map<CommId, Group> groups_;
  std::map<note::Mark, std::string_view> calls_;
};

/// Sorts them, and drops repeats.
RankList list_of(std::vector<int> ranks);

}  // namespace tracefold::hang
