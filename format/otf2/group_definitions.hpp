#pragma once

#include "format/otf2/definition_output.hpp"
#include "format/otf2/references.hpp"

namespace tracefold::otf2 {

/// The definitions of what has members: communicators, windows and MPI's files, teams of threads, and
/// topologies.
class GroupDefinitions {
 public:
  GroupDefinitions(DefinitionOutput& out, const Definitions& definitions, const References& references)
      : out_{out}, definitions_{definitions}, references_{references} {}

  /// In the model's order, whatever their kind, so that a reader arrives at the same ids.
  void write_communicators();
  void write_teams(std::span<const Origin::Team> teams);
  void write_topologies();

 private:
  OTF2_GroupRef write_group(OTF2_GroupType type, OTF2_Paradigm paradigm,
                            const std::vector<std::uint64_t>& members, const char* name = "");
  /// Unless an earlier communicator has this group too.
  void write_ranks(OTF2_GroupRef group, const RankList& ranks, const char* name = "");
  void write_locations_of(OTF2_Paradigm paradigm);
  [[nodiscard]] Origin::Communicator details_of(CommId id) const;

  DefinitionOutput& out_;
  const Definitions& definitions_;
  const References& references_;
  OTF2_GroupRef next_group_ = 0;
};

}  // namespace tracefold::otf2
