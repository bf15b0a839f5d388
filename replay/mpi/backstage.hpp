// What the replayed threads of a process have in common.
#pragma once

#include <mpi.h>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <typeindex>
#include <vector>

#include "model/support/flat_map.hpp"
#include "replay/mpi/buffers.hpp"
#include "replay/mpi/pulse.hpp"
#include "replay/mpi/unbuffered_sends.hpp"
#include "replay/options.hpp"
#include "replay/order.hpp"
#include "replay/plan.hpp"

namespace tracefold::replay {

class Stage;
using Handler = std::function<void(Stage& stage, const RecordedCall& call)>;

struct LiveRequest {
  MPI_Request handle = MPI_REQUEST_NULL;
  Buffers::Loan memory;
  std::vector<int> counts;  ///< A non-blocking collective's arrays must outlive its start.
  std::vector<MPI_Datatype> types;
  bool will_be_cancelled = false;
};

struct LiveComm {
  MPI_Comm handle = MPI_COMM_NULL;
  MPI_Request pending = MPI_REQUEST_NULL;  ///< Of a call that has not yet finished making it.
  bool is_busy = false;                    ///< A thread is finishing that.
};

/// Communicator, peer and tag.
using Envelope = std::array<std::int64_t, 3>;

class Backstage {
 public:
  /// Collective.
  Backstage(const tfold::Reader& its_file, const Plan& its_plan, std::span<Buffers> its_buffers,
            const Options& chosen, int rank);
  /// Collective.
  void close();

  /// Memory that stays until the end, for messages that nobody waits for.
  void* scratch(std::int64_t bytes);

  /// When the replay stands still: receives messages before their time, so that their senders go on. Returns
  /// how many. Only under MPI_THREAD_MULTIPLE.
  std::size_t receive_early(bool only_if_shared);

  const tfold::Reader& file;
  const Plan& plan;
  const std::span<Buffers> buffers;  ///< For each thread.
  const Options& options;
  const int world_rank;
  MPI_Comm quiet_comm = MPI_COMM_NULL;
  MPI_Comm private_world = MPI_COMM_NULL;
  UnbufferedSends unbuffered;

  std::mutex mutex;  ///< For all that follows, if the job has threads.
  std::map<std::type_index, std::shared_ptr<void>> shared;
  std::map<std::int64_t, LiveComm> comms;
  FlatMap<std::uint64_t, LiveRequest> requests;
  /// By communicator, peer, tag and size.
  std::multimap<std::array<std::int64_t, 4>, MPI_Message> probed;
  /// By parent: those that MPI_Comm_idup has begun.
  std::multimap<std::int64_t, std::int64_t> unfinished_copies;

  // The rest is the prompters'.
  std::optional<Order> order;
  struct Posted {
    std::int64_t request;
    std::size_t thread;
  };
  /// Open receives whose envelope several threads use, in the order in which they get their messages.
  std::map<Envelope, std::list<Posted>> posted;
  std::multiset<Envelope> awaited;         ///< By the calls that are under way.
  std::multiset<Envelope> received_early;  ///< Messages whose own receive is still to come.
  std::set<std::int64_t> cancels_made;
  std::set<std::int64_t> comms_being_made;
  /// By communicator: calls that free one which another thread has yet to use.
  std::map<std::int64_t, std::pair<Handler, RecordedCall>> put_off;

 private:
  std::vector<std::unique_ptr<void, decltype(&std::free)>> scratch_;
  std::int64_t scratch_size_ = -1;
  std::vector<MPI_Request> early_requests_;
};

}  // namespace tracefold::replay
