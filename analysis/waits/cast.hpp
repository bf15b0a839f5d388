// What the analysis looks up about a run's regions, ranks and communicators.
#pragma once

#include <vector>

#include "analysis/messages/peers.hpp"
#include "analysis/waits/wait.hpp"
#include "model/definitions.hpp"

namespace tracefold::waits {

enum class CallKind : std::uint8_t {
  Plain,
  Poll,  ///< It returns whether or not something has come, so it never waits.
  Init,
  Finalize,
  ThreadEnd,  ///< No call: it carries the time after the last one.
  Threads,    ///< It has only to do with the other threads of its rank.
};

struct Traits {
  /// How a region waits for other threads without an operation.
  enum class Gate : std::uint8_t { None, Barrier, ImplicitBarrier, TaskWait, Ordered };

  CallKind kind = CallKind::Poll;
  bool is_mpi = false;
  bool is_file_io = false;
  bool is_synchronous = false;
  bool is_among_neighbours = false;
  bool is_thread_runtime = false;
  bool is_plain_io = false;  ///< A POSIX or stdio call. Inside an MPI call, it is a part of that.
  Gate gate = Gate::None;
};

/// Whether its own time is that of OpenMP's or the pthreads' library, rather than the program's.
bool is_thread_runtime(const Region& region);

class Cast {
 public:
  /// The members of a communicator that have events.
  struct Group {
    std::uint32_t size = 0;
    std::uint32_t leader = 0;
  };
  /// The most that a rank has at once.
  struct Staff {
    std::uint32_t threads = 0;
    std::uint32_t workers = 0;  ///< OpenMP's.
  };
  /// Stands for all ranks, whatever communicators the trace has.
  static constexpr CommId kEverybody = kNone - 1;

  explicit Cast(const Definitions& definitions);

  [[nodiscard]] const Definitions& definitions() const { return definitions_; }
  [[nodiscard]] std::size_t ranks() const { return definitions_.processes.size(); }
  [[nodiscard]] const Traits& traits_of(RegionId region) const { return traits_[region]; }
  [[nodiscard]] std::uint32_t first_location_of(std::uint32_t rank) const { return first_locations_[rank]; }
  [[nodiscard]] std::uint32_t rank_of(std::uint32_t location) const { return ranks_[location]; }
  /// An excerpt keeps the ranks that it leaves out, with nothing in them.
  [[nodiscard]] bool is_present(std::uint32_t rank) const { return is_present_[rank]; }
  [[nodiscard]] Nanoseconds begin() const { return begin_; }

  [[nodiscard]] const Staff& staff_of(std::uint32_t rank) const { return staff_[rank]; }
  /// When a location begins and ends.
  [[nodiscard]] std::pair<Instant, Instant> life_of(std::uint32_t location) const;

  /// Whom `rank` means by `peer`, or kNone.
  std::uint32_t world_rank(std::uint32_t rank, std::int64_t comm, std::int64_t peer) {
    return peers_.at(rank, comm, peer);
  }
  const Group& group_of(CommId comm);
  [[nodiscard]] bool contains(CommId comm, std::uint32_t rank) const;

 private:
  [[nodiscard]] Staff count_staff(std::uint32_t rank) const;

  const Definitions& definitions_;
  Nanoseconds begin_;
  std::vector<Traits> traits_;
  std::vector<std::uint32_t> first_locations_;
  std::vector<std::uint32_t> ranks_;
  std::vector<bool> is_present_;
  std::vector<Group> groups_;
  std::vector<Staff> staff_;
  Peers peers_;
  Group everybody_;
};

}  // namespace tracefold::waits
