// What the handlers of a replay share. They make the recorded call through MPI_, and all else through PMPI_.
#pragma once

#include <mpi.h>

#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "replay/mpi/backstage.hpp"
#include "replay/pacer.hpp"

namespace tracefold::replay {

class Prompter;

/// One replayed thread. A handler has the process's state to itself, except while it is in make() or comm().
class Stage {
 public:
  /// `thread` is a place in the plan.
  Stage(Backstage& backstage, std::size_t thread);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();
  /// After the thread's last call before MPI_Finalize.
  void finish();
  /// When all threads have finished.
  void close();

  /// First waits for the call's turn among the threads.
  void run(const Handler& handler, const RecordedCall& call) {
    pulse_.begin(call);
    if (prompter_) [[unlikely]] {
      return run_prompted(handler, call);
    }
    handler(*this, call);
  }
  /// For the recorded call, and for any other that may wait for a rank: makes it when it is due, and counts
  /// it as MPI time. Other threads may use the shared state meanwhile.
  template <class Function, class... Arguments>
  int make(Function function, Arguments... arguments) {
    if (released_in_calls_ != nullptr) released_in_calls_->unlock();
    pacer.begin_call();
    pulse_.beat();
    const int result = function(arguments...);
    pulse_.beat();
    pacer.end_call();
    if (released_in_calls_ != nullptr) released_in_calls_->lock();
    return result;
  }

  /// As make(), for a call that changes nothing unless it has operations: it makes the `repeats_left` too,
  /// which a handler would take longer to prepare than MPI to answer.
  template <class Function, class... Arguments>
  void make_with_repeats(Function* function, Arguments... arguments) {
    make([&] {
      for (std::uint64_t left = 1 + std::exchange(repeats_left, 0); left > 0; --left) function(arguments...);
      return MPI_SUCCESS;
    });
  }

  /// The process's one object of this type, for a family of handlers with state of its own.
  template <class State>
  State& shared() {
    std::shared_ptr<void>& state = backstage_.shared[typeid(State)];
    if (!state) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

  MPI_Comm comm(std::int64_t id);
  using LiveComm = replay::LiveComm;
  LiveComm& comm_slot(std::int64_t id) { return backstage_.comms[id]; }
  void complete_copies_of(std::int64_t parent);
  void forget_comm(std::int64_t id) { backstage_.comms.erase(id); }
  [[nodiscard]] const Communicator& definition(std::int64_t id) const {
    return definitions.communicators.at(static_cast<std::size_t>(id));
  }

  void add_request(std::int64_t id, LiveRequest request);
  bool has_request(std::int64_t id) {
    return backstage_.requests.find(static_cast<std::uint64_t>(id)) != nullptr;
  }
  /// Valid until the next make().
  LiveRequest& request(std::int64_t id);
  void retire_request(std::int64_t id);
  /// How a request that is about to start ended, if that affects how to start it.
  std::optional<Outcomes::Outcome> outcome(std::int64_t id, bool has_wildcard);

  [[nodiscard]] const Pulse& pulse() const { return pulse_; }

  const Definitions& definitions;
  const Plan& plan;
  const Options& options;
  const int world_rank;
  Pacer pacer;
  Buffers& buffers;
  /// No message is ever sent on it, so polls there fail, as recorded, and still make progress.
  MPI_Comm quiet_comm;
  MPI_Request never_done = MPI_REQUEST_NULL;
  /// For bookkeeping between ranks.
  MPI_Comm private_world;
  /// Requests to nobody, which have no id and go to the next wait that has room for them.
  std::vector<MPI_Request> empty_requests;
  decltype(Backstage::probed)& probed;
  decltype(Backstage::unfinished_copies)& unfinished_copies;
  /// Set by a handler whose call did nothing that is replayed, so that its recorded time passes instead.
  bool waits_call_out = false;
  /// Set for failed polls that must take no time, and so ask for nothing.
  bool skims = false;
  /// Equal calls that follow the current one at once.
  std::uint64_t repeats_left = 0;

 private:
  friend Prompter;

  void run_prompted(const Handler& handler, const RecordedCall& call);
  void meet_members(std::int64_t id, MPI_Comm* made);

  Backstage& backstage_;
  Outcomes outcomes_;
  Pulse pulse_;
  Order::Lock* released_in_calls_ = nullptr;
  std::unique_ptr<Prompter> prompter_;  ///< Only if the job has threads, or sends that must not wait.
};

/// The caller frees it.
MPI_Group group_of(const RankList& world_ranks);

/// MPICH 4.0 crashes in MPI_Comm_create_group unless the parent has been asked for its group.
void prepare_for_create_group(MPI_Comm parent);

inline int mpi_rank(std::int64_t peer) {
  if (peer == op::kAnyPeer) return MPI_ANY_SOURCE;
  if (peer == op::kNullPeer) return MPI_PROC_NULL;
  return peer == op::kRootPeer ? MPI_ROOT : static_cast<int>(peer);
}

/// MPI_TAG_UB.
int largest_tag();

/// Libraries end their tags just below a power of two, so one near the end of another's range stays near the
/// end.
inline int mpi_tag(std::int64_t tag) {
  constexpr std::int64_t kInAnyLibrary = 32767;
  if (tag > kInAnyLibrary) [[unlikely]] {
    tag %= std::int64_t{largest_tag()} + 1;
  }
  return tag == op::kAnyTag ? MPI_ANY_TAG : static_cast<int>(tag);
}

using Handlers = std::map<std::string_view, Handler>;

/// A handler for calls that did something only if they have this operation.
template <class Operation, class Replay>
Handler on(Replay replay) {
  return [replay](Stage& stage, const RecordedCall& call) {
    if (const std::optional<Operation> operation = call.find<Operation>()) replay(stage, *operation, call);
  };
}

}  // namespace tracefold::replay
