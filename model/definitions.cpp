#include "model/definitions.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "model/support/bytes.hpp"

namespace tracefold {

std::string Site::to_string() const {
  if (line != 0) return file + ":" + std::to_string(line);
  std::array<char, 16> digits{};
  return module + "+0x" +
         std::string{digits.data(), std::to_chars(digits.begin(), digits.end(), offset, 16).ptr};
}

std::vector<std::uint32_t> Communicator::coordinates(std::uint32_t rank) const {
  std::vector<std::uint32_t> result(grid.size());
  for (std::size_t axis = grid.size(); axis-- > 0;) {
    const std::uint32_t size = std::max(grid[axis].size, 1U);
    result[axis] = rank % size;
    rank /= size;
  }
  return result;
}

Nanoseconds Process::global_time(Nanoseconds local) const {
  std::int64_t offset = first_offset.offset;
  if (last_offset.time > first_offset.time) {
    const auto drift = static_cast<double>(wrapping_sub(last_offset.offset, first_offset.offset));
    const auto elapsed = static_cast<double>(static_cast<std::int64_t>(local - first_offset.time));
    const auto span = static_cast<double>(last_offset.time - first_offset.time);
    offset = wrapping_add(offset, std::llrint(drift / span * elapsed));
  }
  return local + static_cast<Nanoseconds>(offset);
}

std::string Location::name() const {
  if (thread == 0) return "Master thread";
  return (is_openmp_worker ? "OMP thread " : "Pthread thread ") + std::to_string(thread);
}

bool RunFacts::warns_that(std::string_view opening) const {
  return std::ranges::any_of(warnings,
                             [opening](const std::string& text) { return text.starts_with(opening); });
}

LabelId Definitions::label_id(std::uint32_t rank, std::int64_t number) const {
  if (rank >= processes.size() || number < 0 || number >= std::ssize(processes[rank].labels)) return kNone;
  return processes[rank].labels[static_cast<std::size_t>(number)];
}

const Label* Definitions::label(std::uint32_t rank, std::int64_t number) const {
  const LabelId id = label_id(rank, number);
  return id < labels.size() ? &labels[id] : nullptr;
}

std::string Definitions::process_name(std::uint32_t rank) const {
  return communicators.empty() ? "Process" : "MPI Rank " + std::to_string(rank);
}

std::vector<CommId> Definitions::cartesian_communicators() const {
  std::vector<CommId> ids;
  for (CommId id = 0; id < communicators.size(); ++id) {
    const Communicator& own = communicators[id];
    if (!own.grid.empty() && (own.parent == kNone || communicators[own.parent].grid != own.grid))
      ids.push_back(id);
  }
  return ids;
}

std::uint64_t Definitions::event_count() const {
  std::uint64_t total = 0;
  for (const Location& location : locations) total += location.events;
  return total;
}

Nanoseconds Definitions::wall_time() const {
  Nanoseconds longest = 0;
  for (const Location& location : locations) longest = std::max(longest, location.duration);
  return longest;
}

Nanoseconds Definitions::global_begin() const {
  Nanoseconds earliest = locations.empty() ? 0 : UINT64_MAX;
  for (const Location& location : locations) {
    earliest = std::min(earliest, processes[location.rank].global_time(location.begin));
  }
  return earliest;
}

Nanoseconds Definitions::global_end() const {
  Nanoseconds latest = 0;
  for (const Location& location : locations) {
    latest = std::max(latest, processes[location.rank].global_time(location.begin + location.duration));
  }
  return latest;
}

Membership membership_in(const Communicator& communicator, std::int64_t world_rank) {
  const RankList& first = communicator.members;
  const RankList& second = communicator.other_members;
  if (const auto rank = first.index_of(world_rank)) return {*rank, (second.empty() ? first : second).size()};
  if (const auto rank = second.index_of(world_rank)) return {*rank, std::max<std::int64_t>(first.size(), 1)};
  return {};
}

std::string_view name_of(Paradigm paradigm) {
  static constexpr std::array<std::string_view, kParadigms> kNames{
      "measurement", "compiler", "user", "mpi", "unknown", "openmp", "pthread", "io", "sampling"};
  return kNames[static_cast<std::size_t>(paradigm)];
}

}  // namespace tracefold
