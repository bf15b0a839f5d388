#pragma once

#include <unordered_map>
#include <vector>

#include "format/otf2/annotation_reader.hpp"
#include "format/otf2/raw_definitions.hpp"

namespace tracefold::otf2 {

/// Any number of definitions may refer to one long string or group, of which the model has a copy for each.
class CopyBudget {
 public:
  void charge(std::size_t bytes);
  std::string copy_of(const std::string& text);

 private:
  std::size_t bytes_ = 0;
};

/// An archive's global definitions, and what its references mean in the model.
struct ArchiveDefinitions {
  RawDefinitions raw;
  Definitions definitions;  ///< Without the locations' times and event counts, and without `origin`.
  Origin origin;
  CopyBudget copies;
  RegionId program = kNone;
  std::unordered_map<OTF2_RegionRef, RegionId> regions;
  std::unordered_map<OTF2_CommRef, CommId> communicators;
  std::unordered_map<OTF2_RmaWinRef, CommId> windows;
  std::unordered_map<OTF2_IoHandleRef, CommId> files;
  std::unordered_map<OTF2_IoFileRef, CommId> files_by_path;
  std::unordered_map<OTF2_GroupRef, CommId> partners;
  std::unordered_map<OTF2_CommRef, std::uint32_t> teams;
  std::unordered_map<std::uint32_t, std::uint32_t> io_paradigms;
  /// A rank's number for the label of one of the `files`, or kNoLabel if that is MPI's.
  std::map<std::pair<std::uint32_t, CommId>, std::int64_t> plain_files;
  OTF2_MetricRef counter_class = OTF2_UNDEFINED_METRIC;
  AnnotationReader annotations;

  CommId add(Communicator communicator, Origin::Communicator details);
  /// Puts a group of MPI ranks among the `partners`, if it is not there yet.
  void use_as_partners(OTF2_GroupRef group);
};

ArchiveDefinitions read_global_definitions(OTF2_Reader* reader);

}  // namespace tracefold::otf2
