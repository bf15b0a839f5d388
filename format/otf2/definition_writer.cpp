#include "format/otf2/definition_writer.hpp"

#include <algorithm>
#include <map>

#include "format/otf2/references.hpp"
#include "model/text.hpp"

namespace tracefold::otf2 {
namespace {

constexpr OTF2_SystemTreeNodeRef kMachine = 0;

/// All strings come first in the file, so the definitions are gone through twice: once without a writer
/// to collect their strings, and once to write them.
class DefinitionWriter {
 public:
  DefinitionWriter(const Definitions& definitions, std::span<const std::uint64_t> records)
      : definitions_{definitions}, references_{definitions}, records_{records} {
    string("");
    for (const std::string& word : definitions.run.command) strings_.push_back(valid_utf8(word));
    write_all_but_strings();
  }

  void write_to(OTF2_GlobalDefWriter* writer) {
    writer_ = writer;
    const Nanoseconds begin = definitions_.global_begin();
    const Location& first = definitions_.locations.front();
    const Nanoseconds earlier = definitions_.processes[first.rank].global_time(first.begin) - begin;
    // The margin covers a reader that rounds clock corrections the other way.
    const Nanoseconds margin = has_drift() ? 1 : 0;
    write(OTF2_GlobalDefWriter_WriteClockProperties, 1'000'000'000U, begin - margin,
          definitions_.global_end() - begin + 2 * margin, definitions_.run.started_at - earlier);
    for (OTF2_StringRef id = 0; id < strings_.size(); ++id)
      write(OTF2_GlobalDefWriter_WriteString, id, strings_[id].c_str());
    write_all_but_strings();
  }

 private:
  template <class... Parameters>
  void write(OTF2_ErrorCode (*function)(OTF2_GlobalDefWriter*, Parameters...),
             std::type_identity_t<Parameters>... arguments) {
    if (writer_ != nullptr) check(function(writer_, arguments...), "writing a definition");
  }

  OTF2_StringRef string(const std::string& text) {
    const auto [entry, added] = string_ids_.try_emplace(text, static_cast<OTF2_StringRef>(strings_.size()));
    if (added) strings_.push_back(valid_utf8(text));
    return entry->second;
  }

  [[nodiscard]] bool has_mpi() const { return !definitions_.communicators.empty(); }

  [[nodiscard]] bool has_drift() const {
    return std::ranges::any_of(definitions_.processes, [](const Process& process) {
      return process.first_offset.offset != process.last_offset.offset;
    });
  }

  void write_all_but_strings() {
    if (has_mpi()) write_paradigm();
    write_system();
    write_regions();
    if (has_mpi()) write_communicators();
    write_counters();
    write(OTF2_GlobalDefWriter_WriteAttribute, kProcessIdAttribute, string("ProcessId"),
          string("Process identifier"), OTF2_TYPE_UINT64);
    write(OTF2_GlobalDefWriter_WriteAttribute, kOffsetAttribute, string("Offset"),
          string("Position in the file's view"), OTF2_TYPE_UINT64);
    write_topologies();
  }

  void write_paradigm() {
    write(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, string("MPI"), OTF2_PARADIGM_CLASS_PROCESS);
    const auto name_template = [this](OTF2_ParadigmProperty property, const char* text) {
      OTF2_AttributeValue value{};
      value.stringRef = string(text);
      write(OTF2_GlobalDefWriter_WriteParadigmProperty, OTF2_PARADIGM_MPI, property, OTF2_TYPE_STRING, value);
    };
    name_template(OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, "Comm ${id}");
    name_template(OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE, "Win ${id}");
    if (std::ranges::count(definitions_.communicators, Communicator::Kind::File, &Communicator::kind) == 0)
      return;
    write(OTF2_GlobalDefWriter_WriteIoParadigm, kMpiIo, string("MPI-IO"), string("MPI I/O"),
          OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
  }

  void write_system() {
    write(OTF2_GlobalDefWriter_WriteSystemTreeNode, kMachine, string("Linux"), string("machine"),
          OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, kMachine, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    std::map<std::string, OTF2_SystemTreeNodeRef> hosts;
    for (const Process& process : definitions_.processes) {
      const auto [host, added] =
          hosts.try_emplace(process.host, static_cast<OTF2_SystemTreeNodeRef>(hosts.size() + 1));
      if (!added) continue;
      write(OTF2_GlobalDefWriter_WriteSystemTreeNode, host->second, string(process.host), string("node"),
            kMachine);
      write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, host->second,
            OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    for (std::uint32_t rank = 0; rank < definitions_.processes.size(); ++rank) {
      write(OTF2_GlobalDefWriter_WriteLocationGroup, rank, string(definitions_.process_name(rank)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, hosts[definitions_.processes[rank].host],
            OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (std::size_t index = 0; index < definitions_.locations.size(); ++index) {
      const Location& location = definitions_.locations[index];
      write(OTF2_GlobalDefWriter_WriteLocation, location_ref(location), string(location.name()),
            OTF2_LOCATION_TYPE_CPU_THREAD, records_[index], location.rank);
    }
  }

  void write_regions() {
    for (RegionId id = 0; id < definitions_.regions.size(); ++id) {
      const Region& region = definitions_.regions[id];
      write(OTF2_GlobalDefWriter_WriteRegion, id, string(region.name), string(region.canonical_name),
            string(""), kRoleCodes[static_cast<std::size_t>(region.role)],
            kParadigmCodes[static_cast<std::size_t>(region.paradigm)], OTF2_REGION_FLAG_NONE,
            string(region.file), region.line, 0);
    }
  }

  void write_group(OTF2_GroupRef id, OTF2_GroupType type, const RankList& ranks, const char* name = "") {
    const std::vector<int> listed = ranks.to_vector();
    const std::vector<std::uint64_t> members(listed.begin(), listed.end());
    write(OTF2_GlobalDefWriter_WriteGroup, id, string(name), type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
          static_cast<std::uint32_t>(members.size()), members.data());
  }

  /// In the model's order, whatever their kind, so that a reader arrives at the same ids.
  void write_communicators() {
    write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                RankList::range(0, static_cast<std::int64_t>(definitions_.processes.size())));
    OTF2_GroupRef next_group = 1;
    OTF2_IoFileRef next_path = 0;
    for (CommId id = 0; id < definitions_.communicators.size(); ++id) {
      const Communicator& communicator = definitions_.communicators[id];
      const References::Entry& refs = references_[id];
      const OTF2_CommRef parent =
          communicator.parent == kNone ? OTF2_UNDEFINED_COMM : references_[communicator.parent].own;
      switch (communicator.kind) {
        case Communicator::Kind::Plain:
          if (refs.group == next_group) {
            write_group(next_group++,
                        communicator.members.empty() ? OTF2_GROUP_TYPE_COMM_SELF : OTF2_GROUP_TYPE_COMM_GROUP,
                        joined_members(communicator));
          }
          write(OTF2_GlobalDefWriter_WriteComm, refs.own, string(name_of(id)), refs.group, parent,
                OTF2_COMM_FLAG_NONE);
          break;
        case Communicator::Kind::Group:
          write_group(next_group++, OTF2_GROUP_TYPE_COMM_GROUP, communicator.members, kWindowGroupName);
          break;
        case Communicator::Kind::Window:
          write(OTF2_GlobalDefWriter_WriteRmaWin, refs.own, string(""), parent,
                OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
          break;
        case Communicator::Kind::File:
          if (refs.path == next_path)
            write(OTF2_GlobalDefWriter_WriteIoRegularFile, next_path++, string(communicator.name), kMachine);
          write(OTF2_GlobalDefWriter_WriteIoHandle, refs.own, string(""), refs.path, kMpiIo,
                OTF2_IO_HANDLE_FLAG_NONE, parent, OTF2_UNDEFINED_IO_HANDLE);
      }
    }
  }

  [[nodiscard]] std::string name_of(CommId id) const {
    if (id == kWorldComm) return "MPI_COMM_WORLD";
    if (id == kSelfComm) return "MPI_COMM_SELF";
    return definitions_.communicators[id].is_inter() ? "Intercommunicator " + std::to_string(id) : "";
  }

  void write_counters() {
    std::vector<OTF2_MetricMemberRef> members;
    for (const std::string& name : definitions_.counters) {
      members.push_back(static_cast<OTF2_MetricMemberRef>(members.size()));
      write(OTF2_GlobalDefWriter_WriteMetricMember, members.back(), string(name), string(""),
            OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0,
            string("#"));
    }
    if (members.empty()) return;
    write(OTF2_GlobalDefWriter_WriteMetricClass, kCounterClass, static_cast<std::uint8_t>(members.size()),
          members.data(), OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
  }

  void write_topologies() {
    OTF2_CartDimensionRef next_dimension = 0;
    OTF2_CartTopologyRef topology = 0;
    for (const CommId id : definitions_.cartesian_communicators()) {
      const Communicator& communicator = definitions_.communicators[id];
      std::vector<OTF2_CartDimensionRef> dimensions;
      for (const CartesianDimension& axis : communicator.grid) {
        write(OTF2_GlobalDefWriter_WriteCartDimension, next_dimension,
              string("Dimension " + std::to_string(dimensions.size())), axis.size,
              axis.periodic ? OTF2_CART_PERIODIC_TRUE : OTF2_CART_PERIODIC_FALSE);
        dimensions.push_back(next_dimension++);
      }
      const auto count = static_cast<std::uint8_t>(dimensions.size());
      write(OTF2_GlobalDefWriter_WriteCartTopology, topology, string("Comm " + std::to_string(id)),
            references_[id].own, count, dimensions.data());
      const auto size = static_cast<std::uint32_t>(communicator.members.size());
      for (std::uint32_t rank = 0; rank < size; ++rank) {
        write(OTF2_GlobalDefWriter_WriteCartCoordinate, topology, rank, count,
              communicator.coordinates(rank).data());
      }
      ++topology;
    }
  }

  const Definitions& definitions_;
  References references_;
  std::span<const std::uint64_t> records_;
  OTF2_GlobalDefWriter* writer_ = nullptr;
  std::vector<std::string> strings_;
  std::map<std::string, OTF2_StringRef> string_ids_;
};

}  // namespace

void write_global_definitions(OTF2_GlobalDefWriter* writer, const Definitions& definitions,
                              std::span<const std::uint64_t> records) {
  DefinitionWriter{definitions, records}.write_to(writer);
}

}  // namespace tracefold::otf2
