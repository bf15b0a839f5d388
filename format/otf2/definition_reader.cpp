#include "format/otf2/definition_reader.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "format/otf2/callback.hpp"

namespace tracefold::otf2 {
namespace {

template <class Enumeration, class Codes>
Enumeration decoded(const Codes& codes, typename Codes::value_type code, Enumeration otherwise) {
  const auto found = std::ranges::find(codes, code);
  return found == codes.end() ? otherwise : static_cast<Enumeration>(found - codes.begin());
}

class DefinitionReader : public CallbackTarget {
 public:
  void on_clock(std::uint64_t resolution, std::uint64_t /*offset*/, std::uint64_t /*length*/,
                std::uint64_t realtime) {
    if (resolution == 0) throw Error{"the archive's clock has no resolution"};
    result_.ticks_per_second = resolution;
    if (realtime != OTF2_UNDEFINED_TIMESTAMP) result_.definitions.run.started_at = realtime;
  }

  void on_string(OTF2_StringRef id, const char* text) { strings_[id] = text; }

  void on_system_node(OTF2_SystemTreeNodeRef id, OTF2_StringRef name, OTF2_StringRef /*kind*/,
                      OTF2_SystemTreeNodeRef /*parent*/) {
    hosts_[id] = strings_[name];
  }

  void on_process(OTF2_LocationGroupRef id, OTF2_StringRef /*name*/, OTF2_LocationGroupType type,
                  OTF2_SystemTreeNodeRef parent, OTF2_LocationGroupRef /*creator*/) {
    if (type == OTF2_LOCATION_GROUP_TYPE_PROCESS) processes_[id].host = hosts_[parent];
  }

  void on_location(OTF2_LocationRef id, OTF2_StringRef /*name*/, OTF2_LocationType type,
                   std::uint64_t records, OTF2_LocationGroupRef process) {
    if (type == OTF2_LOCATION_TYPE_CPU_THREAD) processes_[process].threads[id] = records;
  }

  void on_region(OTF2_RegionRef id, OTF2_StringRef name, OTF2_StringRef canonical,
                 OTF2_StringRef /*description*/, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                 OTF2_RegionFlag /*flags*/, OTF2_StringRef file, std::uint32_t line, std::uint32_t /*end*/) {
    std::vector<Region>& regions = result_.definitions.regions;
    Region region{strings_[name],
                  strings_[canonical],
                  strings_[file],
                  line,
                  decoded(kParadigmCodes, paradigm, Paradigm::Other),
                  decoded(kRoleCodes, role, RegionRole::Function)};
    const bool is_program = region.role == RegionRole::Program && region.paradigm == Paradigm::Measurement &&
                            result_.program == kNone && region.name != "TRACE BUFFER FLUSH";
    if (is_program) result_.program = static_cast<RegionId>(regions.size());
    if (!is_program && region.role == RegionRole::Program) region.role = RegionRole::Code;
    result_.regions[id] = static_cast<RegionId>(regions.size());
    regions.push_back(std::move(region));
  }

  void on_group(OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type, OTF2_Paradigm /*paradigm*/,
                OTF2_GroupFlag /*flags*/, std::uint32_t size, const std::uint64_t* members) {
    if (type != OTF2_GROUP_TYPE_COMM_GROUP) return;
    for (const std::uint64_t member : std::span{members, size})
      groups_[id].push_back(static_cast<std::int32_t>(member));
    if (strings_[name] == kWindowGroupName) add({.members = groups_[id], .kind = Communicator::Kind::Group});
  }

  void on_comm(OTF2_CommRef id, OTF2_StringRef /*name*/, OTF2_GroupRef group, OTF2_CommRef parent,
               OTF2_CommFlag /*flags*/) {
    result_.communicators[id] = add({.parent = id_of(parent), .members = groups_[group]});
  }

  void on_intercomm(OTF2_CommRef id, OTF2_StringRef /*name*/, OTF2_GroupRef first, OTF2_GroupRef second,
                    OTF2_CommRef /*common*/, OTF2_CommFlag /*flags*/) {
    result_.communicators[id] = add({.members = groups_[first], .other_members = groups_[second]});
  }

  void on_window(OTF2_RmaWinRef id, OTF2_StringRef /*name*/, OTF2_CommRef comm, OTF2_RmaWinFlag /*flags*/) {
    result_.windows[id] = add_copy(comm, Communicator::Kind::Window, "");
  }

  void on_path(OTF2_IoFileRef id, OTF2_StringRef name, OTF2_SystemTreeNodeRef /*scope*/) {
    paths_[id] = strings_[name];
  }

  void on_file(OTF2_IoHandleRef id, OTF2_StringRef /*name*/, OTF2_IoFileRef path,
               OTF2_IoParadigmRef /*paradigm*/, OTF2_IoHandleFlag /*flags*/, OTF2_CommRef comm,
               OTF2_IoHandleRef /*parent*/) {
    result_.files[id] = add_copy(comm, Communicator::Kind::File, paths_[path]);
  }

  void on_metric_member(OTF2_MetricMemberRef id, OTF2_StringRef name, OTF2_StringRef /*description*/,
                        OTF2_MetricType /*type*/, OTF2_MetricMode mode, OTF2_Type value_type,
                        OTF2_Base /*base*/, std::int64_t /*exponent*/, OTF2_StringRef /*unit*/) {
    if (mode == OTF2_METRIC_ACCUMULATED_START && value_type != OTF2_TYPE_DOUBLE)
      counters_[id] = strings_[name];
  }

  void on_metric_class(OTF2_MetricRef id, std::uint8_t size, const OTF2_MetricMemberRef* members,
                       OTF2_MetricOccurrence occurrence, OTF2_RecorderKind /*kind*/) {
    const std::span listed{members, size};
    const bool all_counters = std::ranges::all_of(
        listed, [this](OTF2_MetricMemberRef member) { return counters_.contains(member); });
    if (occurrence != OTF2_METRIC_SYNCHRONOUS_STRICT || !all_counters || size > kMaxValues ||
        !result_.definitions.counters.empty())
      return;
    result_.counter_class = id;
    for (const OTF2_MetricMemberRef member : listed)
      result_.definitions.counters.push_back(counters_[member]);
  }

  ArchiveDefinitions finish() {
    Definitions& definitions = result_.definitions;
    for (const auto& [id, process] : processes_) {
      const auto rank = static_cast<std::uint32_t>(definitions.processes.size());
      definitions.processes.emplace_back().host = process.host;
      std::uint32_t thread = 0;
      for (const auto& [location, records] : process.threads) {
        definitions.locations.push_back({.rank = rank, .thread = thread++});
        result_.location_refs.push_back(location);
        result_.record_counts.push_back(records);
      }
    }
    if (result_.program == kNone) {
      result_.program = static_cast<RegionId>(definitions.regions.size());
      definitions.regions.push_back(
          {"program", "program", "", 0, Paradigm::Measurement, RegionRole::Program});
    }
    definitions.run.command = {definitions.regions[result_.program].canonical_name};
    return std::move(result_);
  }

 private:
  struct ProcessEntry {
    std::string host;
    std::map<OTF2_LocationRef, std::uint64_t> threads;
  };

  [[nodiscard]] CommId id_of(OTF2_CommRef comm) const {
    const auto known = result_.communicators.find(comm);
    return known == result_.communicators.end() ? kNone : known->second;
  }

  CommId add(Communicator communicator) {
    result_.definitions.communicators.push_back(std::move(communicator));
    return static_cast<CommId>(result_.definitions.communicators.size() - 1);
  }

  CommId add_copy(OTF2_CommRef comm, Communicator::Kind kind, const std::string& name) {
    const CommId parent = id_of(comm);
    return add({.parent = parent,
                .members = parent == kNone ? RankList{} : result_.definitions.communicators[parent].members,
                .kind = kind,
                .name = name});
  }

  ArchiveDefinitions result_;
  std::unordered_map<OTF2_StringRef, std::string> strings_;
  std::unordered_map<OTF2_SystemTreeNodeRef, std::string> hosts_;
  std::map<OTF2_LocationGroupRef, ProcessEntry> processes_;
  std::unordered_map<OTF2_GroupRef, RankList> groups_;
  std::unordered_map<OTF2_IoFileRef, std::string> paths_;
  std::unordered_map<OTF2_MetricMemberRef, std::string> counters_;
};

}  // namespace

ArchiveDefinitions read_global_definitions(OTF2_Reader* reader) {
  const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, decltype(&OTF2_GlobalDefReaderCallbacks_Delete)> owner{
      OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete};
  OTF2_GlobalDefReaderCallbacks* callbacks = checked(owner.get(), "reading the definitions");
  using Self = DefinitionReader;
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks,
                                                           Callback<&Self::on_clock>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, Callback<&Self::on_string>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks,
                                                          Callback<&Self::on_system_node>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks,
                                                         Callback<&Self::on_process>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, Callback<&Self::on_location>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, Callback<&Self::on_region>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, Callback<&Self::on_group>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, Callback<&Self::on_comm>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks,
                                                     Callback<&Self::on_intercomm>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(callbacks, Callback<&Self::on_window>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetIoRegularFileCallback(callbacks, Callback<&Self::on_path>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetIoHandleCallback(callbacks, Callback<&Self::on_file>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(callbacks,
                                                        Callback<&Self::on_metric_member>::for_definition);
  OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(callbacks,
                                                       Callback<&Self::on_metric_class>::for_definition);

  DefinitionReader target;
  OTF2_GlobalDefReader* source = checked(OTF2_Reader_GetGlobalDefReader(reader), "opening the definitions");
  check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, callbacks, &target),
        "reading the definitions");
  std::uint64_t read = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &read);
  target.failure.rethrow();
  check(code, "reading the definitions");
  std::uint64_t announced = 0;
  check(OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &announced), "reading the definitions");
  if (read != announced) throw Error{"the archive's definitions are cut short"};
  return target.finish();
}

}  // namespace tracefold::otf2
