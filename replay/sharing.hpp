#pragma once

#include <map>
#include <optional>
#include <vector>

#include "replay/call_reader.hpp"

namespace tracefold {

/// What the replayed threads of a process have in common. Threads are named by their place in the plan.
class Sharing {
 public:
  /// A communicator, window or file.
  struct Object {
    std::size_t user = 0;
    bool has_several_users = false;
    bool is_made = false;    ///< By a recorded call.
    std::uint64_t uses = 0;  ///< Apart from making and freeing it.
  };

  Sharing();
  /// For each call of each thread, a thread at a time.
  void note(std::size_t thread, const RecordedCall& call);

  /// A rank does not know its peers' threads, so the job has to replace each of these by its maximum.
  std::vector<std::int64_t>& figures_of_job() { return figures_; }
  /// The size of the largest message that such a receive may get, if several threads at either end use the
  /// same envelope. Otherwise -1.
  [[nodiscard]] std::int64_t room_for(std::int64_t comm, std::int64_t tag) const;
  [[nodiscard]] std::int64_t most_room() const;
  /// Whether another thread may post a wildcard request for such a message. No turn holds those back.
  [[nodiscard]] bool has_rival(std::size_t thread, std::int64_t comm, std::int64_t tag) const;
  /// Gives the call's receives that room. Returns whether any had less.
  bool widen_receives(RecordedCall& call, std::string_view name) const;

  std::map<std::int64_t, Object> objects;
  std::map<std::int64_t, std::size_t> thread_by_number;  ///< As turns name them.
  std::map<std::int64_t, std::size_t> thread_by_range;   ///< Of requests.

 private:
  void note_object(std::size_t thread, std::int64_t id);
  void note_message(std::size_t thread, const RecordedCall::Operation& operation);

  // These are indexed by a hash. A collision only makes a replay more careful.
  std::vector<std::int64_t>
      figures_;  ///< By communicator and tag: the largest size, and whether it is shared.
  std::vector<std::uint32_t> users_;             ///< By envelope and direction.
  std::vector<std::uint32_t> wildcard_posters_;  ///< By communicator and tag as posted.
  mutable std::optional<std::int64_t> most_room_;
};

}  // namespace tracefold
