// An archive's global definitions with its own references. Some tools write them in any order.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "format/otf2/library.hpp"
#include "format/otf2/losses.hpp"

namespace tracefold::otf2 {

struct RawDefinitions {
  struct Clock {
    std::uint64_t resolution = 0, offset = 0, length = 0, realtime = 0;
  };
  /// A node of the system tree, or a process on one.
  struct Node {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_SystemTreeNodeRef parent = OTF2_UNDEFINED_SYSTEM_TREE_NODE;
  };
  struct Location {
    OTF2_StringRef name;
    OTF2_LocationType type;
    std::uint64_t records;
    OTF2_LocationGroupRef process;
  };
  struct Region {
    OTF2_RegionRef id;
    OTF2_StringRef name, canonical_name, description, file;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    OTF2_RegionFlag flags;
    std::uint32_t line, last_line;
  };
  struct Group {
    OTF2_Paradigm paradigm = OTF2_PARADIGM_MPI;
    RankList members;  ///< Positions among the paradigm's locations.
  };
  struct Comm {
    Communicator::Kind kind = Communicator::Kind::Plain;
    std::uint32_t id = 0;
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_CommRef parent = OTF2_UNDEFINED_COMM;
    std::uint32_t flags = 0;
    OTF2_GroupRef group = OTF2_UNDEFINED_GROUP, other_group = OTF2_UNDEFINED_GROUP;
    OTF2_IoFileRef path = OTF2_UNDEFINED_IO_FILE;
    OTF2_IoParadigmRef io_paradigm = 0;
  };
  struct IoParadigm {
    OTF2_StringRef identification, name;
    std::uint32_t kind, flags;
  };
  struct MetricMember {
    OTF2_StringRef name, description, unit;
    std::uint8_t source, mode, value_type, base;
    std::int64_t exponent;
  };
  struct MetricClass {
    std::vector<OTF2_MetricMemberRef> members;
    OTF2_MetricOccurrence occurrence;
  };

  Clock clock;
  std::unordered_map<OTF2_StringRef, std::string> strings;
  std::map<OTF2_AttributeRef, OTF2_StringRef> attributes;
  std::map<OTF2_SystemTreeNodeRef, Node> nodes;
  std::map<OTF2_LocationGroupRef, Node> processes;
  std::map<OTF2_LocationRef, Location> locations;
  std::vector<Region> regions;
  std::map<OTF2_Paradigm, std::vector<OTF2_LocationRef>> locations_by_paradigm;
  std::set<OTF2_Paradigm> thread_paradigms;  ///< Those that have a definition.
  std::map<OTF2_GroupRef, Group> groups;
  std::vector<Comm> communicators;  ///< All that the model keeps in that list, in the archive's order.
  std::map<OTF2_IoParadigmRef, IoParadigm> io_paradigms;
  std::map<OTF2_IoFileRef, OTF2_StringRef> paths;
  std::map<OTF2_MetricMemberRef, MetricMember> metric_members;
  std::map<OTF2_MetricRef, MetricClass> metric_classes;
  std::map<OTF2_ParameterRef, OTF2_StringRef> parameters;
  Losses losses;

  /// Empty if it is not defined.
  [[nodiscard]] const std::string& text(OTF2_StringRef id) const;
};

RawDefinitions read_raw_definitions(OTF2_Reader* reader);

}  // namespace tracefold::otf2
