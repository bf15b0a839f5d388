// What the handlers of a replay share. They make the recorded call through MPI_, and all else through PMPI_.
#pragma once

#include <mpi.h>

#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <typeindex>
#include <vector>

#include "model/flat_map.hpp"
#include "replay/call_reader.hpp"
#include "replay/mpi/buffers.hpp"
#include "replay/options.hpp"
#include "replay/outcomes.hpp"
#include "replay/pacer.hpp"
#include "replay/plan.hpp"

namespace tracefold::replay {

struct LiveRequest {
  MPI_Request handle = MPI_REQUEST_NULL;
  Buffers::Loan memory;
  std::vector<int> counts;  ///< A non-blocking collective's arrays must outlive its start.
  std::vector<MPI_Datatype> types;
  bool will_be_cancelled = false;
};

class Stage;
using Handler = std::function<void(Stage& stage, const RecordedCall& call)>;

class Stage {
 public:
  /// Collective.
  Stage(const tfold::Reader& file, const Plan& its_plan, const Options& chosen, int rank);
  /// Collective.
  void close();

  void run(const Handler& handler, const RecordedCall& call) { handler(*this, call); }
  /// For the recorded call, and for any other that may wait for a rank: makes it when it is due, and counts
  /// it as MPI time. Other threads may use the shared state meanwhile.
  template <class Function, class... Arguments>
  int make(Function* function, Arguments... arguments) {
    pacer.begin_call();
    const int result = function(arguments...);
    pacer.end_call();
    return result;
  }

  /// The process's one object of this type, for a family of handlers with state of its own.
  template <class State>
  State& shared() {
    std::shared_ptr<void>& state = shared_[typeid(State)];
    if (!state) state = std::make_shared<State>();
    return *static_cast<State*>(state.get());
  }

  MPI_Comm comm(std::int64_t id);
  /// `pending` is the request of a call that has not yet finished making it.
  struct LiveComm {
    MPI_Comm handle = MPI_COMM_NULL;
    MPI_Request pending = MPI_REQUEST_NULL;
  };
  LiveComm& comm_slot(std::int64_t id) { return comms_[id]; }
  void complete_copies_of(std::int64_t parent);
  void forget_comm(std::int64_t id) { comms_.erase(id); }
  [[nodiscard]] const Communicator& definition(std::int64_t id) const {
    return definitions.communicators.at(static_cast<std::size_t>(id));
  }

  void add_request(std::int64_t id, LiveRequest request);
  bool has_request(std::int64_t id) { return requests_.find(static_cast<std::uint64_t>(id)) != nullptr; }
  LiveRequest& request(std::int64_t id);
  void retire_request(std::int64_t id);
  /// How a request that is about to start ended, if that affects how to start it.
  std::optional<Outcomes::Outcome> outcome(std::int64_t id, bool has_wildcard);

  const Definitions& definitions;
  const Plan& plan;
  const Options& options;
  const int world_rank;
  Pacer pacer;
  Buffers buffers;
  /// No message is ever sent on it, so polls there fail, as recorded, and still make progress.
  MPI_Comm quiet_comm = MPI_COMM_NULL;
  MPI_Request never_done = MPI_REQUEST_NULL;
  /// For bookkeeping between ranks.
  MPI_Comm private_world = MPI_COMM_NULL;
  /// Requests to nobody, which have no id and go to the next wait that has room for them.
  std::vector<MPI_Request> empty_requests;
  /// By communicator, peer, tag and size.
  std::multimap<std::array<std::int64_t, 4>, MPI_Message> probed;
  /// By parent: those that MPI_Comm_idup has begun.
  std::multimap<std::int64_t, std::int64_t> unfinished_copies;
  /// Set by a handler whose call did nothing that is replayed, so that its recorded time passes instead.
  bool waits_call_out = false;

 private:
  std::map<std::type_index, std::shared_ptr<void>> shared_;
  Outcomes outcomes_;
  std::map<std::int64_t, LiveComm> comms_;
  FlatMap<std::uint64_t, LiveRequest> requests_;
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

inline int mpi_tag(std::int64_t tag) { return tag == op::kAnyTag ? MPI_ANY_TAG : static_cast<int>(tag); }

using Handlers = std::map<std::string_view, Handler>;

/// A handler for calls that did something only if they have this operation.
template <class Operation, class Replay>
Handler on(Replay replay) {
  return [replay](Stage& stage, const RecordedCall& call) {
    if (const std::optional<Operation> operation = call.find<Operation>()) replay(stage, *operation, call);
  };
}

}  // namespace tracefold::replay
