#include "replay/recorded_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/markers.hpp"
#include "replay/call_reader.hpp"
#include "replay/roles.hpp"

namespace tracefold {
namespace {

bool has_mpi_operations(const tfold::Reader& file, std::uint32_t location) {
  return std::ranges::any_of(file.parts_of(location), [&](std::uint32_t part) {
    const Walker walker{*file.part(part), location};
    return std::ranges::any_of(walker.exits(), is_mpi_operation, &Walker::Exit::kind);
  });
}

}  // namespace

void check_repeatable(const Definitions& definitions, std::string_view verb) {
  if (definitions.origin) {
    throw Error{fmt::format(
        "it was imported from OTF2, which lacks arguments that are needed to {} it; record the program with "
        "TRACEFOLD_MODE=folded",
        verb)};
  }
  if (definitions.communicators.empty())
    throw Error{fmt::format("the recorded program did not use MPI, so there is nothing to {}", verb)};
  if (definitions.run.warns_that(kOffWarning))
    throw Error{fmt::format("{}, so it cannot be {}ed", kOffWarning, verb)};
}

std::vector<std::uint32_t> communicating_threads(const tfold::Reader& file, std::uint32_t rank,
                                                 std::string_view verb) {
  const std::vector<Location>& locations = file.definitions().locations;
  std::vector<std::uint32_t> threads;
  for (auto own = std::ranges::lower_bound(locations, rank, {}, &Location::rank);
       own != locations.end() && own->rank == rank; ++own) {
    const auto index = static_cast<std::uint32_t>(own - locations.begin());
    if (own->mpi_span > 0) {
      threads.insert(threads.begin(), index);
    } else if (has_mpi_operations(file, index)) {
      threads.push_back(index);
    }
  }
  if (threads.empty() || locations[threads.front()].mpi_span == 0) {
    throw Error{fmt::format("rank {} {}, so there is nothing to {}", rank,
                            file.definitions().run.complete
                                ? "has no thread that called both MPI_Init and MPI_Finalize"
                                : "has no time after MPI_Init, since the recording is not complete",
                            verb)};
  }
  return threads;
}

bool has_several_threads(const tfold::Reader& file) {
  const std::vector<Location>& locations = file.definitions().locations;
  for (std::uint32_t index = 0; index < locations.size(); ++index) {
    if (locations[index].mpi_span == 0 && has_mpi_operations(file, index)) return true;
  }
  return false;
}

std::int64_t world_rank_of_peer(const Definitions& definitions, std::int64_t comm, std::int64_t peer,
                                std::int64_t own_world_rank) {
  if (comm == kSelfComm) return own_world_rank;
  const Communicator& defined = definitions.communicators.at(static_cast<std::size_t>(comm));
  const RankList& peers = defined.is_inter() && defined.members.contains(own_world_rank)
                              ? defined.other_members
                              : defined.members;
  for (const RankList::Run& run : peers.runs()) {
    if (peer < run.count) return run.first + run.stride * peer;
    peer -= run.count;
  }
  return op::kNullPeer;
}

}  // namespace tracefold
