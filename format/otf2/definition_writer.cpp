#include "format/otf2/definition_writer.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "format/otf2/annotation_records.hpp"
#include "format/otf2/metric_forms.hpp"
#include "format/otf2/plain_files.hpp"
#include "format/otf2/references.hpp"
#include "format/otf2/ticks.hpp"
#include "model/text.hpp"

namespace tracefold::otf2 {
namespace {

constexpr OTF2_SystemTreeNodeRef kMachine = 0;

constexpr std::uint8_t u8(std::uint64_t code) { return static_cast<std::uint8_t>(code); }
constexpr std::uint32_t low32(std::uint64_t code) { return static_cast<std::uint32_t>(code); }

/// All strings come first in the file, so the definitions are gone through twice: once without a writer
/// to collect their strings, and once to write them.
class DefinitionWriter {
 public:
  DefinitionWriter(const Definitions& definitions, std::span<const std::uint64_t> records,
                   std::span<const Origin::Team> lineups)
      : definitions_{definitions},
        origin_{definitions.origin ? &*definitions.origin : nullptr},
        references_{definitions},
        records_{records},
        teams_{origin_ != nullptr ? origin_->teams : lineups} {
    string("");
    for (const std::string& word : definitions.run.command) strings_.push_back(valid_utf8(word));
    for (const Label* text : annotations_.texts()) strings_.push_back(valid_utf8(text->name));
    write_all_but_strings();
  }

  void write_to(OTF2_GlobalDefWriter* writer) {
    writer_ = writer;
    write_clock();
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

  void write_clock() {
    const TickRate rate{origin_ == nullptr ? kNanosecondsPerSecond : origin_->ticks_per_second};
    // The margin covers a reader that rounds clock corrections the other way.
    const Nanoseconds margin = has_drift() ? 1 : 0;
    Nanoseconds begin = definitions_.global_begin();
    const Nanoseconds end = definitions_.global_end();
    std::uint64_t first_tick = rate.to_ticks(begin - margin);
    std::uint64_t last_tick = std::max(rate.to_ticks(end + margin), rate.to_ticks(end + margin + 1) - 1);
    if (origin_ != nullptr && origin_->last_tick != 0 && rate.to_nanoseconds(origin_->first_tick) <= begin &&
        rate.to_nanoseconds(origin_->last_tick) >= end) {
      first_tick = origin_->first_tick;
      last_tick = origin_->last_tick;
      begin = rate.to_nanoseconds(first_tick);
    }
    const Location& first = definitions_.locations.front();
    const Nanoseconds earlier = definitions_.processes[first.rank].global_time(first.begin) - begin;
    const Nanoseconds started_at = definitions_.run.started_at;
    write(OTF2_GlobalDefWriter_WriteClockProperties, rate.per_second, first_tick, last_tick - first_tick,
          started_at == 0 ? OTF2_UNDEFINED_TIMESTAMP : started_at - earlier);
  }

  void write_all_but_strings() {
    next_group_ = 0;
    write_thread_paradigm(OTF2_PARADIGM_OPENMP, "OpenMP", OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    write_thread_paradigm(OTF2_PARADIGM_PTHREAD, "Pthread", OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
    if (has_mpi()) write_paradigm();
    if (!plain_files_.handles().empty()) write_plain_io_paradigms();
    write_system();
    write_regions();
    if (has_mpi()) write_communicators();
    write_teams();
    write_plain_files();
    write_counters();
    write_annotations();
    write_gauges();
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
    if (origin_ != nullptr) {
      OTF2_IoParadigmRef id = 0;
      for (const Origin::IoParadigm& paradigm : origin_->io_paradigms) {
        write(OTF2_GlobalDefWriter_WriteIoParadigm, id++, string(paradigm.identification),
              string(paradigm.name), u8(paradigm.kind), low32(paradigm.flags), 0, nullptr, nullptr, nullptr);
      }
      return;
    }
    if (std::ranges::count(definitions_.communicators, Communicator::Kind::File, &Communicator::kind) == 0)
      return;
    write(OTF2_GlobalDefWriter_WriteIoParadigm, kMpiIo, string("MPI-IO"), string("MPI I/O"),
          OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
  }

  void write_thread_paradigm(OTF2_Paradigm paradigm, const char* name, OTF2_ParadigmClass kind) {
    if (std::ranges::count(teams_, kIsDefinedParadigm + paradigm, &Origin::Team::paradigm) != 0)
      write(OTF2_GlobalDefWriter_WriteParadigm, paradigm, string(name), kind);
  }

  void write_plain_io_paradigms() {
    write(OTF2_GlobalDefWriter_WriteIoParadigm, plain_files_.posix(),
          string(std::string{kPosixIdentification}), string("POSIX I/O"), OTF2_IO_PARADIGM_CLASS_SERIAL,
          OTF2_IO_PARADIGM_FLAG_OS, 0, nullptr, nullptr, nullptr);
    write(OTF2_GlobalDefWriter_WriteIoParadigm, plain_files_.stdio(),
          string(std::string{kStdioIdentification}), string("ISO C I/O"), OTF2_IO_PARADIGM_CLASS_SERIAL,
          OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
  }

  void write_plain_files() {
    OTF2_IoFileRef next_path = plain_files_.first_path();
    for (const PlainFiles::Handle& handle : plain_files_.handles()) {
      if (handle.path == next_path)
        write(OTF2_GlobalDefWriter_WriteIoRegularFile, next_path++, string(handle.label->name), kMachine);
      write(OTF2_GlobalDefWriter_WriteIoHandle, handle.own, string(handle.label->name), handle.path,
            handle.paradigm, OTF2_IO_HANDLE_FLAG_NONE, OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_IO_HANDLE);
    }
  }

  void write_system() {
    write(OTF2_GlobalDefWriter_WriteSystemTreeNode, kMachine,
          string(origin_ == nullptr ? "Linux" : origin_->machine), string("machine"),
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
      write(OTF2_GlobalDefWriter_WriteLocationGroup, rank,
            string(origin_ == nullptr ? definitions_.process_name(rank) : origin_->process_names[rank]),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, hosts[definitions_.processes[rank].host],
            OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (std::size_t index = 0; index < definitions_.locations.size(); ++index) {
      const Location& location = definitions_.locations[index];
      write(OTF2_GlobalDefWriter_WriteLocation, location_ref(definitions_, index),
            string(origin_ == nullptr ? location.name() : origin_->locations[index].name),
            OTF2_LOCATION_TYPE_CPU_THREAD, records_[index], location.rank);
    }
  }

  void write_regions() {
    for (RegionId id = 0; id < definitions_.regions.size(); ++id) {
      const Region& region = definitions_.regions[id];
      const Origin::Region details =
          origin_ != nullptr ? origin_->regions[id]
                             : Origin::Region{"", kRoleCodes[static_cast<std::size_t>(region.role)],
                                              kParadigmCodes[static_cast<std::size_t>(region.paradigm)]};
      write(OTF2_GlobalDefWriter_WriteRegion, id, string(region.name), string(region.canonical_name),
            string(details.description), u8(details.role), u8(details.paradigm), low32(details.flags),
            string(region.file), region.line, low32(details.last_line));
    }
  }

  OTF2_GroupRef write_group(OTF2_GroupType type, OTF2_Paradigm paradigm,
                            const std::vector<std::uint64_t>& members, const char* name = "") {
    if (members.empty() && *name == 0) type = OTF2_GROUP_TYPE_COMM_SELF;
    write(OTF2_GlobalDefWriter_WriteGroup, next_group_, string(name), type, paradigm, OTF2_GROUP_FLAG_NONE,
          static_cast<std::uint32_t>(members.size()), members.data());
    return next_group_++;
  }

  /// Unless an earlier communicator has this group too.
  void write_ranks(OTF2_GroupRef group, const RankList& ranks, const char* name = "") {
    if (group != next_group_) return;
    const std::vector<int> listed = ranks.to_vector();
    write_group(OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, {listed.begin(), listed.end()}, name);
  }

  void write_locations_of(OTF2_Paradigm paradigm) {
    std::vector<std::uint64_t> members;
    for (std::size_t index = 0; index < definitions_.locations.size(); ++index) {
      if (paradigm != OTF2_PARADIGM_MPI || definitions_.locations[index].thread == 0)
        members.push_back(location_ref(definitions_, index));
    }
    write_group(OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, members);
  }

  /// In the model's order, whatever their kind, so that a reader arrives at the same ids.
  void write_communicators() {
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
            write(OTF2_GlobalDefWriter_WriteComm, refs.own, string(name), refs.group, parent, low32(flags));
            break;
          }
          write_ranks(refs.group, communicator.members);
          write_ranks(refs.other_group, communicator.other_members);
          write(OTF2_GlobalDefWriter_WriteInterComm, refs.own, string(name), refs.group, refs.other_group,
                parent, low32(flags));
          break;
        case Communicator::Kind::Group:
          write_ranks(refs.group, communicator.members, kWindowGroupName);
          break;
        case Communicator::Kind::Window:
          write(OTF2_GlobalDefWriter_WriteRmaWin, refs.own, string(name), parent, low32(flags));
          break;
        case Communicator::Kind::File:
          if (refs.path == next_path)
            write(OTF2_GlobalDefWriter_WriteIoRegularFile, next_path++, string(communicator.name), kMachine);
          write(OTF2_GlobalDefWriter_WriteIoHandle, refs.own, string(name), refs.path, u8(io_paradigm),
                OTF2_IO_HANDLE_FLAG_NONE, parent, OTF2_UNDEFINED_IO_HANDLE);
      }
    }
  }

  [[nodiscard]] Origin::Communicator details_of(CommId id) const {
    const Communicator& communicator = definitions_.communicators[id];
    Origin::Communicator details{"", 0, kMpiIo};
    if (communicator.is_inter() && communicator.kind == Communicator::Kind::Plain)
      details.name = "Intercommunicator " + std::to_string(id);
    if (id <= kSelfComm) details.name = id == kWorldComm ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
    if (communicator.kind == Communicator::Kind::Window)
      details.flags = OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS;
    if (origin_ != nullptr) details = origin_->communicators[id];
    // The only flag promises records of creation and destruction, which an excerpt lacks.
    if (definitions_.run.warns_that(kExcerptWarning)) details.flags = 0;
    return details;
  }

  void write_teams() {
    std::set<std::uint64_t> paradigms;
    for (std::size_t index = 0; index < teams_.size(); ++index) {
      const Origin::Team& team = teams_[index];
      if (paradigms.insert(team.paradigm).second) write_locations_of(u8(team.paradigm));
      const OTF2_GroupRef group = write_group(OTF2_GROUP_TYPE_COMM_GROUP, u8(team.paradigm), team.locations);
      write(OTF2_GlobalDefWriter_WriteComm, references_.team(index), string(team.name), group,
            team.parent == 0 ? OTF2_UNDEFINED_COMM : references_.team(team.parent - 1), OTF2_COMM_FLAG_NONE);
    }
  }

  void write_counters() {
    std::vector<OTF2_MetricMemberRef> members;
    for (const std::string& name : definitions_.counters) {
      const Origin::Counter details = counter_details(definitions_, members.size());
      members.push_back(static_cast<OTF2_MetricMemberRef>(members.size()));
      write(OTF2_GlobalDefWriter_WriteMetricMember, members.back(), string(name), string(details.description),
            u8(details.source), OTF2_METRIC_ACCUMULATED_START, u8(details.value_type), u8(details.base),
            static_cast<std::int64_t>(details.exponent), string(details.unit));
    }
    if (members.empty()) return;
    write(OTF2_GlobalDefWriter_WriteMetricClass, kCounterClass, static_cast<std::uint8_t>(members.size()),
          members.data(), OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
  }

  void write_annotations() {
    auto member = static_cast<OTF2_MetricMemberRef>(definitions_.counters.size());
    OTF2_MetricRef metric = annotations_.first_metric();
    for (const Label* counter : annotations_.counters()) {
      write(OTF2_GlobalDefWriter_WriteMetricMember, member, string(counter->name), string(""),
            OTF2_METRIC_TYPE_USER, metric_mode_of(*counter), value_type_of(*counter), OTF2_BASE_DECIMAL, 0,
            string(counter->detail));
      write(OTF2_GlobalDefWriter_WriteMetricClass, metric++, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
            OTF2_RECORDER_KIND_CPU);
      ++member;
    }
    OTF2_ParameterRef next = 0;
    for (const Label* parameter : annotations_.parameters())
      write(OTF2_GlobalDefWriter_WriteParameter, next++, string(parameter->name),
            parameter_type_of(*parameter));
  }

  void write_gauges() {
    const Gauge* gauge = nullptr;
    for (const GaugeTrack& track : tracks_) {
      write(OTF2_GlobalDefWriter_WriteLocation, track.location, string(track.name()),
            OTF2_LOCATION_TYPE_METRIC, track.samples.size(), track.series->rank);
      if (std::exchange(gauge, track.gauge) == track.gauge) continue;
      const Origin::Counter details = otf2::details_of(gauge->form);
      // Each class after that of the counters has one member.
      const auto member = static_cast<OTF2_MetricMemberRef>(
          track.metric + std::max<std::size_t>(definitions_.counters.size(), 1) - 1);
      write(OTF2_GlobalDefWriter_WriteMetricMember, member, string(gauge->form.name),
            string(details.description), u8(details.source), mode_of(gauge->form), u8(details.value_type),
            u8(details.base), gauge->form.exponent, string(details.unit));
      write(OTF2_GlobalDefWriter_WriteMetricClass, track.metric, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
            OTF2_RECORDER_KIND_ABSTRACT);
    }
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
  const Origin* origin_;  ///< Null unless the events were imported.
  References references_;
  AnnotationReferences annotations_{definitions_};
  std::vector<GaugeTrack> tracks_ = gauge_tracks(definitions_);
  PlainFiles plain_files_{definitions_, references_};
  OTF2_GroupRef next_group_ = 0;
  std::span<const std::uint64_t> records_;
  std::span<const Origin::Team> teams_;
  OTF2_GlobalDefWriter* writer_ = nullptr;
  std::vector<std::string> strings_;
  std::map<std::string, OTF2_StringRef> string_ids_;
};

}  // namespace

void write_global_definitions(OTF2_GlobalDefWriter* writer, const Definitions& definitions,
                              std::span<const std::uint64_t> records, std::span<const Origin::Team> lineups) {
  DefinitionWriter{definitions, records, lineups}.write_to(writer);
}

}  // namespace tracefold::otf2
