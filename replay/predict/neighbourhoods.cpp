#include "replay/predict/neighbourhoods.hpp"

namespace tracefold::predict {
namespace {

using Neighbours = Neighbourhoods::Neighbours;
using Values = std::span<const std::int64_t>;

Values take_values(Values& values, std::int64_t count) {
  if (count < 0 || count > std::ssize(values)) throw Error{"the record of a topology is incomplete"};
  const auto size = static_cast<std::size_t>(count);
  return std::exchange(values, values.subspan(size)).first(size);
}

std::vector<std::int64_t> ranks_at(Values distances, Membership own) {
  std::vector<std::int64_t> ranks;
  for (const std::int64_t distance : distances)
    ranks.push_back(distance < 0 ? op::kNullPeer : (own.rank + distance % own.peers) % own.peers);
  return ranks;
}

Neighbours in_graph(Values arguments, Membership own) {
  Values degrees = take_values(arguments, take_values(arguments, 1).front());
  for (const std::int64_t degree : take_values(degrees, own.rank)) take_values(arguments, degree);
  const std::vector<std::int64_t> ranks =
      ranks_at(take_values(arguments, take_values(degrees, 1).front()), own);
  return {ranks, ranks};
}

Neighbours in_distributed_graph(Values arguments, Membership own) {
  const Values sources = take_values(arguments, take_values(arguments, 1).front());
  return {ranks_at(sources, own), ranks_at(arguments, own)};
}

Neighbours in_grid(const Communicator& comm, Membership own) {
  std::vector<std::int64_t> ranks;
  std::int64_t stride = own.peers;
  for (const CartesianDimension& axis : comm.grid) {
    const std::int64_t size = axis.size;
    if (size == 0 || (stride /= size) == 0) throw Error{"a grid does not fit its communicator"};
    const std::int64_t place = own.rank / stride % size;
    for (const std::int64_t next : {place - 1, place + 1}) {
      const bool exists = axis.periodic || (next >= 0 && next < size);
      ranks.push_back(exists ? own.rank + ((next + size) % size - place) * stride : op::kNullPeer);
    }
  }
  return {ranks, ranks};
}

}  // namespace

void Neighbourhoods::note(const op::CommCreate& creation, const RecordedCall& call) {
  if (creation.created == op::kNoComm) return;
  const std::string& name = definitions_.regions[call.region].name;
  if (name.find("dup") != std::string::npos && known_.contains(creation.comm))
    known_[creation.created] = known_[creation.comm];
  if (call.arguments.empty()) return;
  const Membership own =
      membership_in(definitions_.communicators.at(static_cast<std::size_t>(creation.created)), rank_);
  if (name == "MPI_Graph_create") known_[creation.created] = in_graph(call.arguments, own);
  if (name.starts_with("MPI_Dist_graph_create"))
    known_[creation.created] = in_distributed_graph(call.arguments, own);
}

const Neighbours* Neighbourhoods::find(std::int64_t comm) {
  if (const auto found = known_.find(comm); found != known_.end()) return &found->second;
  const Communicator& defined = definitions_.communicators.at(static_cast<std::size_t>(comm));
  return defined.grid.empty() ? nullptr : &(known_[comm] = in_grid(defined, membership_in(defined, rank_)));
}

}  // namespace tracefold::predict
