#include "format/otf2/definition_writer.hpp"

#include <algorithm>
#include <map>

#include "format/otf2/group_definitions.hpp"
#include "format/otf2/metric_definitions.hpp"
#include "format/otf2/plain_files.hpp"
#include "format/otf2/references.hpp"
#include "format/otf2/ticks.hpp"

namespace tracefold::otf2 {
namespace {

class DefinitionWriter {
 public:
  DefinitionWriter(const Definitions& definitions, std::span<const std::uint64_t> records,
                   std::span<const Origin::Team> lineups)
      : definitions_{definitions},
        origin_{definitions.origin ? &*definitions.origin : nullptr},
        references_{definitions},
        records_{records},
        teams_{origin_ != nullptr ? origin_->teams : lineups} {
    for (const std::string& word : definitions.run.command) out_.add_string(word);
    for (const Label* text : annotations_.texts()) out_.add_string(text->name);
    write_all_but_strings();
  }

  void write_to(OTF2_GlobalDefWriter* writer) {
    out_.start_writing(writer);
    write_clock();
    out_.write_strings();
    write_all_but_strings();
  }

 private:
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
    out_.write(OTF2_GlobalDefWriter_WriteClockProperties, rate.per_second, first_tick, last_tick - first_tick,
               started_at == 0 ? OTF2_UNDEFINED_TIMESTAMP : started_at - earlier);
  }

  void write_all_but_strings() {
    GroupDefinitions groups{out_, definitions_, references_};
    write_thread_paradigm(OTF2_PARADIGM_OPENMP, "OpenMP", OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    write_thread_paradigm(OTF2_PARADIGM_PTHREAD, "Pthread", OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
    if (has_mpi()) write_paradigm();
    if (!plain_files_.handles().empty()) write_plain_io_paradigms();
    write_system();
    write_regions();
    if (has_mpi()) groups.write_communicators();
    groups.write_teams(teams_);
    write_plain_files();
    write_metric_definitions(out_, definitions_, annotations_, tracks_);
    out_.write(OTF2_GlobalDefWriter_WriteAttribute, kProcessIdAttribute, out_.string("ProcessId"),
               out_.string("Process identifier"), OTF2_TYPE_UINT64);
    out_.write(OTF2_GlobalDefWriter_WriteAttribute, kOffsetAttribute, out_.string("Offset"),
               out_.string("Position in the file's view"), OTF2_TYPE_UINT64);
    groups.write_topologies();
  }

  void write_paradigm() {
    out_.write(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, out_.string("MPI"),
               OTF2_PARADIGM_CLASS_PROCESS);
    const auto name_template = [this](OTF2_ParadigmProperty property, const char* text) {
      OTF2_AttributeValue value{};
      value.stringRef = out_.string(text);
      out_.write(OTF2_GlobalDefWriter_WriteParadigmProperty, OTF2_PARADIGM_MPI, property, OTF2_TYPE_STRING,
                 value);
    };
    name_template(OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, "Comm ${id}");
    name_template(OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE, "Win ${id}");
    if (origin_ != nullptr) {
      OTF2_IoParadigmRef id = 0;
      for (const Origin::IoParadigm& paradigm : origin_->io_paradigms) {
        out_.write(OTF2_GlobalDefWriter_WriteIoParadigm, id++, out_.string(paradigm.identification),
                   out_.string(paradigm.name), u8(paradigm.kind), low32(paradigm.flags), 0, nullptr, nullptr,
                   nullptr);
      }
      return;
    }
    if (std::ranges::count(definitions_.communicators, Communicator::Kind::File, &Communicator::kind) == 0)
      return;
    out_.write(OTF2_GlobalDefWriter_WriteIoParadigm, kMpiIo, out_.string("MPI-IO"), out_.string("MPI I/O"),
               OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
  }

  void write_thread_paradigm(OTF2_Paradigm paradigm, const char* name, OTF2_ParadigmClass kind) {
    if (std::ranges::count(teams_, kIsDefinedParadigm + paradigm, &Origin::Team::paradigm) != 0)
      out_.write(OTF2_GlobalDefWriter_WriteParadigm, paradigm, out_.string(name), kind);
  }

  void write_plain_io_paradigms() {
    out_.write(OTF2_GlobalDefWriter_WriteIoParadigm, plain_files_.posix(),
               out_.string(std::string{kPosixIdentification}), out_.string("POSIX I/O"),
               OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS, 0, nullptr, nullptr, nullptr);
    out_.write(OTF2_GlobalDefWriter_WriteIoParadigm, plain_files_.stdio(),
               out_.string(std::string{kStdioIdentification}), out_.string("ISO C I/O"),
               OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
  }

  void write_plain_files() {
    OTF2_IoFileRef next_path = plain_files_.first_path();
    for (const PlainFiles::Handle& handle : plain_files_.handles()) {
      if (handle.path == next_path)
        out_.write(OTF2_GlobalDefWriter_WriteIoRegularFile, next_path++, out_.string(handle.label->name),
                   kMachine);
      out_.write(OTF2_GlobalDefWriter_WriteIoHandle, handle.own, out_.string(handle.label->name), handle.path,
                 handle.paradigm, OTF2_IO_HANDLE_FLAG_NONE, OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_IO_HANDLE);
    }
  }

  void write_system() {
    out_.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, kMachine,
               out_.string(origin_ == nullptr ? "Linux" : origin_->machine), out_.string("machine"),
               OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    out_.write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, kMachine, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    std::map<std::string, OTF2_SystemTreeNodeRef> hosts;
    for (const Process& process : definitions_.processes) {
      const auto [host, added] =
          hosts.try_emplace(process.host, static_cast<OTF2_SystemTreeNodeRef>(hosts.size() + 1));
      if (!added) continue;
      out_.write(OTF2_GlobalDefWriter_WriteSystemTreeNode, host->second, out_.string(process.host),
                 out_.string("node"), kMachine);
      out_.write(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, host->second,
                 OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    }
    for (std::uint32_t rank = 0; rank < definitions_.processes.size(); ++rank) {
      out_.write(
          OTF2_GlobalDefWriter_WriteLocationGroup, rank,
          out_.string(origin_ == nullptr ? definitions_.process_name(rank) : origin_->process_names[rank]),
          OTF2_LOCATION_GROUP_TYPE_PROCESS, hosts[definitions_.processes[rank].host],
          OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (std::size_t index = 0; index < definitions_.locations.size(); ++index) {
      const Location& location = definitions_.locations[index];
      out_.write(OTF2_GlobalDefWriter_WriteLocation, location_ref(definitions_, index),
                 out_.string(origin_ == nullptr ? location.name() : origin_->locations[index].name),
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
      out_.write(OTF2_GlobalDefWriter_WriteRegion, id, out_.string(region.name),
                 out_.string(region.canonical_name), out_.string(details.description), u8(details.role),
                 u8(details.paradigm), low32(details.flags), out_.string(region.file), region.line,
                 low32(details.last_line));
    }
  }

  const Definitions& definitions_;
  const Origin* origin_;  ///< Null unless the events were imported.
  References references_;
  AnnotationReferences annotations_{definitions_};
  std::vector<GaugeTrack> tracks_ = gauge_tracks(definitions_);
  PlainFiles plain_files_{definitions_, references_};
  std::span<const std::uint64_t> records_;
  std::span<const Origin::Team> teams_;
  DefinitionOutput out_;
};

}  // namespace

void write_global_definitions(OTF2_GlobalDefWriter* writer, const Definitions& definitions,
                              std::span<const std::uint64_t> records, std::span<const Origin::Team> lineups) {
  DefinitionWriter{definitions, records, lineups}.write_to(writer);
}

}  // namespace tracefold::otf2
