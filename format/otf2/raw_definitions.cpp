#include "format/otf2/raw_definitions.hpp"

#include <memory>

#include "format/otf2/callback.hpp"

namespace tracefold::otf2 {
namespace {

struct Collector : CallbackTarget {
  RawDefinitions raw;

  void on_clock(std::uint64_t resolution, std::uint64_t offset, std::uint64_t length,
                std::uint64_t realtime) {
    raw.clock = {resolution, offset, length, realtime};
  }
  void on_string(OTF2_StringRef id, const char* text) { raw.strings[id] = text; }
  void on_attribute(OTF2_AttributeRef id, OTF2_StringRef name, OTF2_StringRef /*description*/,
                    OTF2_Type /*type*/) {
    raw.attributes[id] = name;
  }
  void on_paradigm(OTF2_Paradigm paradigm, OTF2_StringRef /*name*/, OTF2_ParadigmClass /*kind*/) {
    if (paradigm == OTF2_PARADIGM_OPENMP || paradigm == OTF2_PARADIGM_PTHREAD) {
      raw.thread_paradigms.insert(paradigm);
    } else if (paradigm != OTF2_PARADIGM_MPI) {
      lose("PARADIGM");
    }
  }
  void on_io_paradigm(OTF2_IoParadigmRef id, OTF2_StringRef identification, OTF2_StringRef name,
                      OTF2_IoParadigmClass kind, OTF2_IoParadigmFlag flags, std::uint8_t properties,
                      const OTF2_IoParadigmProperty* /*names*/, const OTF2_Type* /*types*/,
                      const OTF2_AttributeValue* /*values*/) {
    raw.io_paradigms[id] = {identification, name, kind, flags};
    if (properties != 0) lose("properties of an IO_PARADIGM");
  }
  void on_node(OTF2_SystemTreeNodeRef id, OTF2_StringRef name, OTF2_StringRef /*kind*/,
               OTF2_SystemTreeNodeRef parent) {
    raw.nodes[id] = {name, parent};
  }
  void on_process(OTF2_LocationGroupRef id, OTF2_StringRef name, OTF2_LocationGroupType /*type*/,
                  OTF2_SystemTreeNodeRef node, OTF2_LocationGroupRef /*creator*/) {
    raw.processes[id] = {name, node};
  }
  void on_location(OTF2_LocationRef id, OTF2_StringRef name, OTF2_LocationType type, std::uint64_t records,
                   OTF2_LocationGroupRef process) {
    raw.locations[id] = {name, type, records, process};
  }
  void on_region(OTF2_RegionRef id, OTF2_StringRef name, OTF2_StringRef canonical_name,
                 OTF2_StringRef description, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                 OTF2_RegionFlag flags, OTF2_StringRef file, std::uint32_t line, std::uint32_t last_line) {
    raw.regions.push_back(
        {id, name, canonical_name, description, file, role, paradigm, flags, line, last_line});
  }
  void on_group(OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type, OTF2_Paradigm paradigm,
                OTF2_GroupFlag flags, std::uint32_t size, const std::uint64_t* members) {
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
      raw.locations_by_paradigm[paradigm].assign(members, members + size);
    } else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF) {
      RawDefinitions::Group& group = raw.groups[id] = {paradigm, {}};
      if (flags != OTF2_GROUP_FLAG_NONE) lose("flags of a GROUP");
      for (const std::uint64_t member : std::span{members, size})
        group.members.push_back(static_cast<std::int32_t>(member));
      if (raw.text(name) == kWindowGroupName)
        raw.communicators.push_back({.kind = Communicator::Kind::Group, .id = id});
    } else {
      lose("GROUP");
    }
  }
  void on_comm(OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group, OTF2_CommRef parent,
               OTF2_CommFlag flags) {
    raw.communicators.push_back({.id = id, .name = name, .parent = parent, .flags = flags, .group = group});
  }
  void on_intercomm(OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef first, OTF2_GroupRef second,
                    OTF2_CommRef common, OTF2_CommFlag flags) {
    raw.communicators.push_back(
        {.id = id, .name = name, .parent = common, .flags = flags, .group = first, .other_group = second});
  }
  void on_window(OTF2_RmaWinRef id, OTF2_StringRef name, OTF2_CommRef comm, OTF2_RmaWinFlag flags) {
    raw.communicators.push_back({Communicator::Kind::Window, id, name, comm, flags});
  }
  void on_path(OTF2_IoFileRef id, OTF2_StringRef name, OTF2_SystemTreeNodeRef /*scope*/) {
    raw.paths[id] = name;
  }
  void on_file(OTF2_IoHandleRef id, OTF2_StringRef name, OTF2_IoFileRef path, OTF2_IoParadigmRef paradigm,
               OTF2_IoHandleFlag flags, OTF2_CommRef comm, OTF2_IoHandleRef parent) {
    raw.communicators.push_back({.kind = Communicator::Kind::File,
                                 .id = id,
                                 .name = name,
                                 .parent = comm,
                                 .path = path,
                                 .io_paradigm = paradigm});
    if (flags != OTF2_IO_HANDLE_FLAG_NONE || parent != OTF2_UNDEFINED_IO_HANDLE)
      lose("flags and parent of an IO_HANDLE");
  }
  void on_metric_member(OTF2_MetricMemberRef id, OTF2_StringRef name, OTF2_StringRef description,
                        OTF2_MetricType source, OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                        std::int64_t exponent, OTF2_StringRef unit) {
    raw.metric_members[id] = {name, description, unit, source, mode, value_type, base, exponent};
  }
  void on_metric_class(OTF2_MetricRef id, std::uint8_t size, const OTF2_MetricMemberRef* members,
                       OTF2_MetricOccurrence occurrence, OTF2_RecorderKind /*kind*/) {
    raw.metric_classes[id] = {{members, members + size}, occurrence};
  }
  void on_parameter(OTF2_ParameterRef id, OTF2_StringRef name, OTF2_ParameterType /*type*/) {
    raw.parameters[id] = name;
  }
  void lose(const char* name) { raw.losses.add(Losses::kDefinitions, name); }
};

#define TRACEFOLD_KEPT(Name, member) \
  OTF2_GlobalDefReaderCallbacks_Set##Name##Callback(callbacks, Callback<&Collector::member>::for_definition)
#define TRACEFOLD_LOST(Name, word)                   \
  OTF2_GlobalDefReaderCallbacks_Set##Name##Callback( \
      callbacks, [](void* user, auto...) { return Callback<&Collector::lose>::for_definition(user, word); })

void listen_to_all(OTF2_GlobalDefReaderCallbacks* callbacks) {
  TRACEFOLD_KEPT(ClockProperties, on_clock);
  TRACEFOLD_KEPT(String, on_string);
  TRACEFOLD_KEPT(Attribute, on_attribute);
  TRACEFOLD_KEPT(Paradigm, on_paradigm);
  TRACEFOLD_KEPT(IoParadigm, on_io_paradigm);
  TRACEFOLD_KEPT(SystemTreeNode, on_node);
  TRACEFOLD_KEPT(LocationGroup, on_process);
  TRACEFOLD_KEPT(Location, on_location);
  TRACEFOLD_KEPT(Region, on_region);
  TRACEFOLD_KEPT(Group, on_group);
  TRACEFOLD_KEPT(Comm, on_comm);
  TRACEFOLD_KEPT(InterComm, on_intercomm);
  TRACEFOLD_KEPT(RmaWin, on_window);
  TRACEFOLD_KEPT(IoRegularFile, on_path);
  TRACEFOLD_KEPT(IoDirectory, on_path);
  TRACEFOLD_KEPT(IoHandle, on_file);
  TRACEFOLD_KEPT(MetricMember, on_metric_member);
  TRACEFOLD_KEPT(MetricClass, on_metric_class);
  TRACEFOLD_KEPT(Parameter, on_parameter);
  TRACEFOLD_LOST(CallingContext, "CALLING_CONTEXT");
  TRACEFOLD_LOST(CallingContextProperty, "CALLING_CONTEXT_PROPERTY");
  TRACEFOLD_LOST(Callpath, "CALLPATH");
  TRACEFOLD_LOST(CallpathParameter, "CALLPATH_PARAMETER");
  TRACEFOLD_LOST(Callsite, "CALLSITE");
  TRACEFOLD_LOST(CartCoordinate, "CART_COORDINATE");
  TRACEFOLD_LOST(CartDimension, "CART_DIMENSION");
  TRACEFOLD_LOST(CartTopology, "CART_TOPOLOGY");
  TRACEFOLD_LOST(InterruptGenerator, "INTERRUPT_GENERATOR");
  TRACEFOLD_LOST(IoFileProperty, "IO_FILE_PROPERTY");
  TRACEFOLD_LOST(IoPreCreatedHandleState, "IO_PRE_CREATED_HANDLE_STATE");
  TRACEFOLD_LOST(LocationGroupProperty, "LOCATION_GROUP_PROPERTY");
  TRACEFOLD_LOST(LocationProperty, "LOCATION_PROPERTY");
  TRACEFOLD_LOST(MetricClassRecorder, "METRIC_CLASS_RECORDER");
  TRACEFOLD_LOST(MetricInstance, "METRIC_INSTANCE");
  TRACEFOLD_LOST(SourceCodeLocation, "SOURCE_CODE_LOCATION");
  TRACEFOLD_LOST(SystemTreeNodeProperty, "SYSTEM_TREE_NODE_PROPERTY");
  TRACEFOLD_LOST(Unknown, "UNKNOWN");
}

}  // namespace

const std::string& RawDefinitions::text(OTF2_StringRef id) const {
  static const std::string none;
  const auto found = strings.find(id);
  return found == strings.end() ? none : found->second;
}

RawDefinitions read_raw_definitions(OTF2_Reader* reader) {
  const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, decltype(&OTF2_GlobalDefReaderCallbacks_Delete)>
      callbacks{OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete};
  listen_to_all(checked(callbacks.get(), "reading the definitions"));
  Collector collector;
  OTF2_GlobalDefReader* source = checked(OTF2_Reader_GetGlobalDefReader(reader), "opening the definitions");
  check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, source, callbacks.get(), &collector),
        "reading the definitions");
  std::uint64_t read = 0;
  const OTF2_ErrorCode code = OTF2_Reader_ReadAllGlobalDefinitions(reader, source, &read);
  collector.failure.rethrow();
  check(code, "reading the definitions");
  std::uint64_t announced = 0;
  check(OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &announced), "reading the definitions");
  if (read != announced)
    throw Error{"it has " + std::to_string(read) + " definitions, but the anchor file announces " +
                std::to_string(announced)};
  return std::move(collector.raw);
}

}  // namespace tracefold::otf2
