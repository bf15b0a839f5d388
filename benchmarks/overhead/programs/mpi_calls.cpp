// Times MPI calls through MPI_, where a tool sees them, and through PMPI_, where it does not.
//   mpirun -n 1 mpi_calls local CALLS_A_TURN CROWD      with CROWD more communicators and pending requests
//   mpirun -n 2 mpi_calls pingpong CALLS_A_TURN 0
#include <mpi.h>

#include <list>

#include "turns.hpp"

namespace {

constexpr int kPolledTag = 1;
constexpr int kPendingTag = 2;

#define ENTRY_POINTS(prefix)                           \
  static constexpr auto comm_rank = prefix##Comm_rank; \
  static constexpr auto test = prefix##Test;           \
  static constexpr auto send = prefix##Send;           \
  static constexpr auto recv = prefix##Recv;           \
  static constexpr auto isend = prefix##Isend;         \
  static constexpr auto irecv = prefix##Irecv;         \
  static constexpr auto waitall = prefix##Waitall;     \
  static constexpr auto allreduce = prefix##Allreduce;

struct Seen {
  ENTRY_POINTS(MPI_)
};
struct Unseen {
  ENTRY_POINTS(PMPI_)
};

/// Adds a contestant for each set of entry points. `step` makes `calls_a_step` calls.
void add_both(std::vector<Contestant>& contestants, const std::string& name, std::uint64_t calls,
              std::uint64_t calls_a_step, auto step) {
  const auto turn = [=](auto mpi) {
    return [=] {
      const std::uint64_t steps = calls / calls_a_step;
      for (std::uint64_t index = 0; index < steps; ++index) step(mpi, index);
      return steps * calls_a_step;
    };
  };
  contestants.push_back({name + "_seen", turn(Seen{})});
  contestants.push_back({name + "_unseen", turn(Unseen{})});
}

/// A receive that stays pending while this lives.
class Pending {
 public:
  Pending(MPI_Comm comm, int tag) : comm_{comm}, tag_{tag} {
    MPI_Irecv(&word_, 1, MPI_DOUBLE, 0, tag, comm, &request);
  }
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  ~Pending() {
    const double word = 0;
    MPI_Send(&word, 1, MPI_DOUBLE, 0, tag_, comm_);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  MPI_Request request = MPI_REQUEST_NULL;

 private:
  MPI_Comm comm_;
  int tag_;
  double word_ = 0;
};

/// The calls alternate between the oldest communicator and the newest, which defeats both a search from one
/// end and a memory of the last look-up. The crowd's requests are on the others, so that MPI's own matching
/// is short.
Totals time_local_calls(std::uint64_t calls, std::size_t crowd) {
  std::vector<MPI_Comm> comms(crowd + 3);
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  const std::array<MPI_Comm, 2> used{comms.front(), comms.back()};
  std::list<Pending> pending;
  for (std::size_t index = 0; index < crowd / 2; ++index) pending.emplace_back(comms[2 + index], kPendingTag);
  Pending polled{comms[1], kPolledTag};
  for (std::size_t index = crowd / 2; index < crowd; ++index)
    pending.emplace_back(comms[2 + index], kPendingTag);

  std::vector<Contestant> contestants{{"floor", [calls] { return floor_pairs(calls); }}};
  add_both(contestants, "rank", calls, 1, [&used](auto mpi, std::uint64_t index) {
    int rank = 0;
    mpi.comm_rank(used[index % 2], &rank);
  });
  add_both(contestants, "poll", calls, 1, [&polled](auto mpi, std::uint64_t /*index*/) {
    int done = 0;
    mpi.test(&polled.request, &done, MPI_STATUS_IGNORE);
  });
  add_both(contestants, "exchange", calls, 3, [&used](auto mpi, std::uint64_t index) {
    std::array<double, 2> words{};
    std::array<MPI_Request, 2> requests{};
    mpi.irecv(&words[0], 1, MPI_DOUBLE, 0, 0, used[index % 2], &requests[0]);
    mpi.isend(&words[1], 1, MPI_DOUBLE, 0, 0, used[index % 2], &requests[1]);
    std::array<MPI_Status, 2> statuses;
    mpi.waitall(2, requests.data(), statuses.data());
  });
  add_both(contestants, "allreduce", calls, 1, [&used](auto mpi, std::uint64_t index) {
    std::array<double, 2> words{};
    mpi.allreduce(&words[0], &words[1], 1, MPI_DOUBLE, MPI_SUM, used[index % 2]);
  });
  return take_turns(contestants);
}

/// A rank's calls are as many as the one-way trips, so the time for a call is the latency.
Totals time_ping_pong(std::uint64_t calls, int rank) {
  std::vector<Contestant> contestants{{"floor", [calls] { return floor_pairs(calls); }}};
  add_both(contestants, "pingpong", calls, 2, [rank](auto mpi, std::uint64_t /*index*/) {
    double word = 0;
    if (rank == 0) mpi.send(&word, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    mpi.recv(&word, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) mpi.send(&word, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  });
  // The first messages between two ranks set up their shared memory.
  contestants.back().run();
  return take_turns(contestants);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: mpi_calls local|pingpong CALLS_A_TURN CROWD\n", stderr);
    return 2;
  }
  MPI_Init(&argc, &argv);
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::uint64_t calls = std::stoull(argv[2]);
  const Totals totals = std::string{argv[1]} == "local" ? time_local_calls(calls, std::stoull(argv[3]))
                                                        : time_ping_pong(calls, rank);
  if (rank == 0) totals.print();
  std::fflush(stdout);
  MPI_Finalize();
}
