#include "analysis/hangs/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/text/places.hpp"
#include "analysis/text/units.hpp"
#include "model/operations.hpp"
#include "model/support/text.hpp"

namespace tracefold::hang {

std::string sentence(std::string text) {
  text.front() = upper_case(text.substr(0, 1)).front();
  return text + '.';
}

std::string subject(const RankList& ranks, std::string_view singular, std::string_view plural) {
  return ranks_text(ranks) + " " + std::string{ranks.size() == 1 ? singular : plural};
}

std::string groups_text(const Groups& groups) {
  constexpr std::size_t kMostGroups = 3;
  std::vector<std::pair<RankList, std::string_view>> sorted;
  for (const auto& [text, ranks] : groups) sorted.emplace_back(list_of(ranks), text);
  std::ranges::sort(sorted, {}, [](const auto& group) {
    return std::pair{group.first.size(), group.first.front()};
  });
  std::vector<std::string> parts;
  for (const auto& [ranks, text] : std::span{sorted}.first(std::min(kMostGroups, sorted.size())))
    parts.push_back(subject(ranks, "is ", "are ") + std::string{text});
  if (sorted.size() > kMostGroups) parts.emplace_back("the others are elsewhere");
  return joined(parts, "; ");
}

std::string tag_text(std::int64_t tag) { return tag == op::kAnyTag ? "any tag" : fmt::format("tag {}", tag); }

std::string communicator_text(const Definitions& definitions, CommId comm) {
  if (comm == kWorldComm) return "MPI_COMM_WORLD";
  if (comm == kSelfComm) return "MPI_COMM_SELF";
  const Communicator& definition = definitions.communicators[comm];
  std::string name = "communicator " + std::to_string(comm);
  if (definition.kind == Communicator::Kind::Window) name = "window " + std::to_string(comm);
  if (definition.kind == Communicator::Kind::File) name = "file " + definition.name;
  if (!definition.is_inter()) return name + " (" + ranks_text(definition.members) + ")";
  return name + " (" + ranks_text(definition.members) + " with " + ranks_text(definition.other_members) + ")";
}

std::string ranks_text(const RankList& ranks) {
  constexpr std::size_t kMostRuns = 6;
  RankList shown;
  for (const RankList::Run& run : std::span{ranks.runs()}.first(std::min(kMostRuns, ranks.runs().size())))
    shown.append(run);
  std::string text = (shown.size() == 1 ? "rank " : "ranks ") + shown.to_string();
  if (ranks.runs().size() <= kMostRuns) return text;
  return text + " and " + count_text(static_cast<std::uint64_t>(ranks.size() - shown.size())) + " more";
}

std::string who(const Scene& scene, const Stop& stop) {
  if (scene.stops_of(stop.rank).size() == 1) return fmt::format("rank {}", stop.rank);
  return fmt::format("thread {} of rank {}", stop.thread, stop.rank);
}

std::string where(const Scene& scene, const Stop& stop) {
  if (scene.fate(stop.rank) == Fate::Gone) return "dead, last seen " + place_of(scene, stop);
  return stop.silence == 0 ? place_of(scene, stop)
                           : "giving no sign of life, last seen " + place_of(scene, stop);
}

std::string place_of(const Scene& scene, const Stop& stop) {
  if (stop.stack.empty()) return stop.polls ? fmt::format("polling with {}", stop.call) : "outside MPI";
  const Region& region = scene.definitions().regions.at(stop.stack.back().region);
  const std::string function = region.role == RegionRole::Program ? "" : " in " + region.name;
  if (stop.polls) return fmt::format("polling with {}{}", stop.call, function);
  if (stop.call.empty()) return function.empty() ? "outside MPI" : "outside MPI," + function;
  if (region.name != stop.call) return fmt::format("in {}, inside {}", region.name, stop.call);
  return "in " + call_text(scene.definitions(), stop.stack.back().region, stop.stack.back().site);
}

std::string where(const Scene& scene, Rank rank) {
  const std::span<const Stop> stops = scene.stops_of(rank);
  if (scene.fate(rank) == Fate::Unknown) return "without a journal here";
  if (stops.empty()) return scene.fate(rank) == Fate::Gone ? "no longer running" : "outside MPI";
  const auto in_mpi = std::ranges::find_if(stops, [](const Stop& stop) { return !stop.call.empty(); });
  return where(scene, in_mpi == stops.end() ? stops.front() : *in_mpi);
}

}  // namespace tracefold::hang
