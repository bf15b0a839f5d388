#include "format/otf2/group_definitions.hpp"

#include <set>

namespace tracefold::otf2 {

void GroupDefinitions::write_communicators() {
  write_locations_of(OTF2_PARADIGM_MPI);
  OTF2_IoFileRef next_path = 0;
  for (CommId id = 0; id < definitions_.communicators.size(); ++id) {
    const Communicator& communicator = definitions_.communicators[id];
    const References::Entry& refs = references_[id];
    const OTF2_CommRef parent =
        communicator.parent == kNone ? OTF2_UNDEFINED_COMM : references_[communicator.parent].own;
    const auto [name, flags, io_paradigm] = details_of(id);
    switch (communicator.kind) {
      case Communicator::Kind::Plain:
        if (refs.other_group == 0) {
          write_ranks(refs.group, joined_members(communicator));
          out_.write(OTF2_GlobalDefWriter_WriteComm, refs.own, out_.string(name), refs.group, parent,
                     low32(flags));
          break;
        }
        write_ranks(refs.group, communicator.members);
        write_ranks(refs.other_group, communicator.other_members);
        out_.write(OTF2_GlobalDefWriter_WriteInterComm, refs.own, out_.string(name), refs.group,
                   refs.other_group, parent, low32(flags));
        break;
      case Communicator::Kind::Group: write_ranks(refs.group, communicator.members, kWindowGroupName); break;
      case Communicator::Kind::Window:
        out_.write(OTF2_GlobalDefWriter_WriteRmaWin, refs.own, out_.string(name), parent, low32(flags));
        break;
      case Communicator::Kind::File:
        if (refs.path == next_path)
          out_.write(OTF2_GlobalDefWriter_WriteIoRegularFile, next_path++, out_.string(communicator.name),
                     kMachine);
        out_.write(OTF2_GlobalDefWriter_WriteIoHandle, refs.own, out_.string(name), refs.path,
                   u8(io_paradigm), OTF2_IO_HANDLE_FLAG_NONE, parent, OTF2_UNDEFINED_IO_HANDLE);
    }
  }
}

void GroupDefinitions::write_teams(std::span<const Origin::Team> teams) {
  std::set<std::uint64_t> paradigms;
  for (std::size_t index = 0; index < teams.size(); ++index) {
    const Origin::Team& team = teams[index];
    if (paradigms.insert(team.paradigm).second) write_locations_of(u8(team.paradigm));
    const OTF2_GroupRef group = write_group(OTF2_GROUP_TYPE_COMM_GROUP, u8(team.paradigm), team.locations);
    out_.write(OTF2_GlobalDefWriter_WriteComm, references_.team(index), out_.string(team.name), group,
               team.parent == 0 ? OTF2_UNDEFINED_COMM : references_.team(team.parent - 1),
               OTF2_COMM_FLAG_NONE);
  }
}

void GroupDefinitions::write_topologies() {
  OTF2_CartDimensionRef next_dimension = 0;
  OTF2_CartTopologyRef topology = 0;
  for (const CommId id : definitions_.cartesian_communicators()) {
    const Communicator& communicator = definitions_.communicators[id];
    std::vector<OTF2_CartDimensionRef> dimensions;
    for (const CartesianDimension& axis : communicator.grid) {
      out_.write(OTF2_GlobalDefWriter_WriteCartDimension, next_dimension,
                 out_.string("Dimension " + std::to_string(dimensions.size())), axis.size,
                 axis.periodic ? OTF2_CART_PERIODIC_TRUE : OTF2_CART_PERIODIC_FALSE);
      dimensions.push_back(next_dimension++);
    }
    const auto count = static_cast<std::uint8_t>(dimensions.size());
    out_.write(OTF2_GlobalDefWriter_WriteCartTopology, topology, out_.string("Comm " + std::to_string(id)),
               references_[id].own, count, dimensions.data());
    const auto size = static_cast<std::uint32_t>(communicator.members.size());
    for (std::uint32_t rank = 0; rank < size; ++rank) {
      out_.write(OTF2_GlobalDefWriter_WriteCartCoordinate, topology, rank, count,
                 communicator.coordinates(rank).data());
    }
    ++topology;
  }
}

OTF2_GroupRef GroupDefinitions::write_group(OTF2_GroupType type, OTF2_Paradigm paradigm,
                                            const std::vector<std::uint64_t>& members, const char* name) {
  if (members.empty() && *name == 0) type = OTF2_GROUP_TYPE_COMM_SELF;
  out_.write(OTF2_GlobalDefWriter_WriteGroup, next_group_, out_.string(name), type, paradigm,
             OTF2_GROUP_FLAG_NONE, static_cast<std::uint32_t>(members.size()), members.data());
  return next_group_++;
}

void GroupDefinitions::write_ranks(OTF2_GroupRef group, const RankList& ranks, const char* name) {
  if (group != next_group_) return;
  const std::vector<int> listed = ranks.to_vector();
  write_group(OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, {listed.begin(), listed.end()}, name);
}

void GroupDefinitions::write_locations_of(OTF2_Paradigm paradigm) {
  std::vector<std::uint64_t> members;
  for (std::size_t index = 0; index < definitions_.locations.size(); ++index) {
    if (paradigm != OTF2_PARADIGM_MPI || definitions_.locations[index].thread == 0)
      members.push_back(location_ref(definitions_, index));
  }
  write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, members);
}

Origin::Communicator GroupDefinitions::details_of(CommId id) const {
  const Communicator& communicator = definitions_.communicators[id];
  Origin::Communicator details{"", 0, kMpiIo};
  if (communicator.is_inter() && communicator.kind == Communicator::Kind::Plain)
    details.name = "Intercommunicator " + std::to_string(id);
  if (id <= kSelfComm) details.name = id == kWorldComm ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
  if (communicator.kind == Communicator::Kind::Window)
    details.flags = OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS;
  if (definitions_.origin) details = definitions_.origin->communicators[id];
  // The only flag promises records of creation and destruction, which an excerpt lacks.
  if (definitions_.run.warns_that(kExcerptWarning)) details.flags = 0;
  return details;
}

}  // namespace tracefold::otf2
