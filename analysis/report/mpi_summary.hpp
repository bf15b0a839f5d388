// What a run did in MPI: by rank, by call site, between ranks, and by message size.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report/message_matrix.hpp"
#include "analysis/report/run_profile.hpp"

namespace tracefold::reporting {

/// The sizes of some messages, or of other operations that moved data.
struct Sizes {
  std::uint64_t count = 0;
  std::uint64_t min = UINT64_MAX;
  std::uint64_t max = 0;
  bool operator==(const Sizes&) const = default;
};

/// One function, called from one line; or from one region, if the file has no lines.
struct CallSite {
  std::string function;
  std::string place;   ///< "file:line" or "module+0xoffset"; empty if it is not known.
  std::string caller;  ///< The region around the calls; empty if there are several.
  std::uint64_t calls = 0;
  Sum time = 0;  ///< With the library's own I/O, but without a callback's regions.
  bool has_extremes = true;
  Nanoseconds shortest = UINT64_MAX;
  Nanoseconds longest = 0;
  Traffic traffic;
  std::array<Sizes, Traffic::kKinds> sizes{};  ///< Their counts are 0 if they are not known.

  /// "MPI_Send at ring.c:12" or "MPI_Send in exchange". It may hold any bytes.
  [[nodiscard]] std::string label() const;
};

/// Both are summed over the rank's threads, and leave out MPI_Init and MPI_Finalize.
struct MpiShare {
  Sum application = 0;
  Sum mpi = 0;

  [[nodiscard]] double share() const;
};

/// The point-to-point messages of 0 bytes, of 1, of 2 to 3, of 4 to 7, and so on.
struct SizeClass {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
  bool operator==(const SizeClass&) const = default;
};

struct MpiSummary {
  std::string source;  ///< The path of the file that gave the sites and messages.
  MpiShare total;
  std::vector<MpiShare> by_rank;  ///< Empty if it is not known.
  bool is_by_rank_estimated = false;
  std::vector<CallSite> sites;     ///< By falling time. Without MPI_Init and MPI_Finalize.
  bool knows_messages = false;     ///< If not, `matrix` and `sizes` are empty.
  MessageMatrix matrix;            ///< Of point-to-point sends.
  std::vector<SizeClass> sizes;    ///< Ascending; only those with messages.
  std::vector<std::string> notes;  ///< Sentences: what is missing, and how to get it.

  /// For a program without MPI calls.
  [[nodiscard]] bool empty() const { return sites.empty() && sizes.empty(); }
};

/// False for the calls that start and end MPI.
bool counts_as_mpi(const Region& region);

/// Of exclusive times by path. It includes MPI_Init and MPI_Finalize.
Sum time_in_mpi(const Definitions& definitions, const CallTree& tree, const Values& times);

/// All 0 if the ranks' times are not known.
std::vector<MpiShare> shares_by_rank(const Definitions& definitions, const RunProfile& profile);

/// Sets `total` and `by_rank`.
void add_shares(MpiSummary& summary, const Definitions& definitions, const RunProfile& profile);

}  // namespace tracefold::reporting
