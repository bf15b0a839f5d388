// Everything that events refer to by number, and the facts about a run that are not events.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "model/file_totals.hpp"
#include "model/intrusion.hpp"
#include "model/label.hpp"
#include "model/metrics.hpp"
#include "model/origin.hpp"
#include "model/rank_list.hpp"

namespace tracefold {

// The numbers of both enumerations are stored in files: append, never reorder.
enum class Paradigm : std::uint8_t { Measurement, Compiler, User, Mpi, Other, OpenMp, Pthread, Io, Sampling };
enum class RegionRole : std::uint8_t {
  Program,  ///< The root of every thread's call tree.
  Function,
  Code,
  PointToPoint,
  Barrier,
  OneToAll,
  AllToOne,
  AllToAll,
  OtherCollective,
  OneSided,
  Atomic,
  FileIo,
  FileMetadata,
  Loop,
  Wrapper,
  Parallel,
  Sections,
  Workshare,
  Single,
  Master,
  ImplicitBarrier,
  Critical,
  CriticalBlock,
  Ordered,
  OrderedBlock,
  Task,
  UntiedTask,
  TaskCreate,
  TaskWait,
  ThreadCreate,
  ThreadWait,
};
inline constexpr std::size_t kParadigms = static_cast<std::size_t>(Paradigm::Sampling) + 1;
inline constexpr std::size_t kRegionRoles = static_cast<std::size_t>(RegionRole::ThreadWait) + 1;

struct Region {
  std::string name;
  std::string canonical_name;  ///< The mangled name of a function.
  std::string file;
  std::uint32_t line = 0;  ///< 0 if unknown.
  Paradigm paradigm = Paradigm::Compiler;
  RegionRole role = RegionRole::Function;
  bool operator==(const Region&) const = default;
};

/// The place that a call came from, independent of where its module was loaded.
struct Site {
  std::string module;
  std::uint64_t offset = 0;
  std::string file;
  std::uint32_t line = 0;

  /// "file:line", or else "module+0xoffset".
  [[nodiscard]] std::string to_string() const;
  bool operator==(const Site&) const = default;
};

struct CartesianDimension {
  std::uint32_t size = 0;
  bool periodic = false;
  bool operator==(const CartesianDimension&) const = default;
};

inline constexpr CommId kWorldComm = 0;
inline constexpr CommId kSelfComm = 1;  ///< Has no members: it stands for each process alone.

/// One lifetime of a communicator, or of a window or open file, which MPI treats as a copy of one. All
/// members arrive at equal values without talking to each other: `sequence` counts the earlier ones with
/// this kind, parent, tag and members.
struct Communicator {
  /// The numbers are stored in files. A Group is the partners of one synchronization on a window.
  enum class Kind : std::uint8_t { Plain, Window, File, Group };
  static constexpr std::size_t kKinds = 4;

  CommId parent = kNone;
  std::uint32_t sequence = 0;
  RankList members;        ///< World ranks, in the communicator's order.
  RankList other_members;  ///< The second group of an intercommunicator.
  std::vector<CartesianDimension> grid;
  Kind kind = Kind::Plain;
  std::uint32_t tag = 0;  ///< With which the program tells apart creations that may run at once.
  std::string name;       ///< Of a file.

  [[nodiscard]] bool is_inter() const { return !other_members.empty(); }
  /// A member's coordinates in `grid`.
  [[nodiscard]] std::vector<std::uint32_t> coordinates(std::uint32_t rank) const;
  bool operator==(const Communicator&) const = default;
};

/// Adding `offset` to a process's clock at `time` gives rank 0's clock.
struct ClockOffset {
  Nanoseconds time = 0;
  std::int64_t offset = 0;
  bool operator==(const ClockOffset&) const = default;
};

struct Process {
  std::string host;
  std::uint64_t pid = 0;
  ClockOffset first_offset;
  ClockOffset last_offset;
  /// The run's id for each communicator that this process numbered while it was recorded.
  std::vector<CommId> communicators;
  std::vector<LabelId> labels;  ///< Likewise, but its events keep its own numbers.

  [[nodiscard]] Nanoseconds global_time(Nanoseconds local) const;
  bool operator==(const Process&) const = default;
};

/// One thread. Times are on its process's clock.
struct Location {
  std::uint32_t rank = 0;
  std::uint32_t thread = 0;
  bool has_counters = false;
  std::uint64_t events = 0;
  Nanoseconds begin = 0;
  Nanoseconds duration = 0;
  Nanoseconds mpi_span = 0;  ///< From the end of MPI_Init to the start of MPI_Finalize.
  Nanoseconds mpi_time = 0;  ///< The part of that span spent inside MPI.
  Nanoseconds paused = 0;    ///< The part of that span, outside MPI, that went to Tracefold's own work.
  bool is_openmp_worker = false;

  [[nodiscard]] std::string name() const;
  bool operator==(const Location&) const = default;
};

// How the warnings start that mark an exported trace.
inline constexpr std::string_view kExcerptWarning = "this is an excerpt";
inline constexpr std::string_view kSynthesizedWarning = "the times are synthesized";

/// What recording added to the time between MPI calls, apart from its pauses. In picoseconds.
struct HookCosts {
  std::uint64_t event = 0;  ///< An enter or leave of any other region.
  std::uint64_t mpi_call = 0;
  bool operator==(const HookCosts&) const = default;
};

struct RunFacts {
  std::vector<std::string> command;
  std::string mpi_library;     ///< Empty for a program without MPI.
  Nanoseconds started_at = 0;  ///< Since 1970, when location 0 began.
  bool complete = true;
  bool lacks_messages = false;  ///< Whether a warning says that some communication is not recorded.
  std::vector<std::string> warnings;
  HookCosts hook_costs;
  Intrusion intrusion;
  std::vector<FileTotals> files;  ///< By path, then layer.

  [[nodiscard]] bool warns_that(std::string_view opening) const;
  bool operator==(const RunFacts&) const = default;
};

struct Definitions {
  RunFacts run;
  std::vector<Region> regions;
  std::vector<Site> sites{Site{}};  ///< Starts with kUnknownSite.
  std::vector<Communicator> communicators;
  std::vector<std::string> counters;
  std::vector<Process> processes;   ///< By rank.
  std::vector<Location> locations;  ///< By rank, then thread.
  std::optional<Origin> origin;     ///< Only if the events are those of an OTF2 archive, record for record.
  std::vector<Label> labels;
  Metrics metrics;

  /// For the value of a field with FieldRole::Label in an event of `rank`. kNone or null if there is none.
  [[nodiscard]] LabelId label_id(std::uint32_t rank, std::int64_t number) const;
  [[nodiscard]] const Label* label(std::uint32_t rank, std::int64_t number) const;

  [[nodiscard]] std::string process_name(std::uint32_t rank) const;
  /// Those that bring a grid, rather than inherit their parent's.
  [[nodiscard]] std::vector<CommId> cartesian_communicators() const;
  [[nodiscard]] std::uint64_t event_count() const;
  /// The slowest rank's wall time.
  [[nodiscard]] Nanoseconds wall_time() const;
  /// The earliest timestamp, on rank 0's clock.
  [[nodiscard]] Nanoseconds global_begin() const;
  [[nodiscard]] Nanoseconds global_end() const;
  bool operator==(const Definitions&) const = default;
};

/// A process's place in a communicator, as far as the peers that it can name are concerned.
struct Membership {
  std::int64_t rank = 0;
  std::int64_t peers = 1;
};
Membership membership_in(const Communicator& communicator, std::int64_t world_rank);

std::string_view name_of(Paradigm paradigm);

constexpr double to_seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }

}  // namespace tracefold
