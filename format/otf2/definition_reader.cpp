#include "format/otf2/definition_reader.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "format/otf2/metric_forms.hpp"
#include "model/support/text.hpp"

namespace tracefold::otf2 {
namespace {

template <class Enumeration, class Codes>
Enumeration decoded(const Codes& codes, typename Codes::value_type code, Enumeration otherwise) {
  const auto found = std::ranges::find(codes, code);
  return found == codes.end() ? otherwise : static_cast<Enumeration>(found - codes.begin());
}

template <class Map>
std::uint32_t id_or_none(const Map& ids, std::uint32_t reference) {
  const auto found = ids.find(reference);
  return found == ids.end() ? kNone : found->second;
}

bool are_among(const RankList& ranks, std::size_t processes) {
  const auto limit = static_cast<std::int64_t>(processes);
  return ranks.size() <= limit && std::ranges::all_of(ranks.runs(), [limit](const RankList::Run& run) {
           return std::min(run.first, run.last()) >= 0 && std::max(run.first, run.last()) < limit;
         });
}

class Translator {
 public:
  explicit Translator(ArchiveDefinitions& archive)
      : archive_{archive}, raw_{archive.raw}, definitions_{archive.definitions}, origin_{archive.origin} {}

  void translate() {
    if (raw_.clock.resolution == 0) throw Error{"the archive's clock has no resolution"};
    origin_.ticks_per_second = raw_.clock.resolution;
    add_processes();
    for (const auto& [id, paradigm] : raw_.io_paradigms) {
      archive_.io_paradigms[id] = static_cast<std::uint32_t>(origin_.io_paradigms.size());
      origin_.io_paradigms.push_back(
          {text(paradigm.identification), text(paradigm.name), paradigm.kind, paradigm.flags});
    }
    add_communicators();
    add_regions();
    add_counters();
  }

 private:
  std::string text(OTF2_StringRef id) { return archive_.copies.copy_of(raw_.text(id)); }

  /// MPI's ranks come first, each with the thread that stands for it; any others follow by their ids.
  void add_processes() {
    std::map<OTF2_LocationGroupRef, std::vector<OTF2_LocationRef>> threads;
    for (const auto& [id, location] : raw_.locations) {
      if (location.type == OTF2_LOCATION_TYPE_CPU_THREAD) {
        threads[location.process].push_back(id);
      } else {
        raw_.losses.add(Losses::kDefinitions, "LOCATION that is no CPU thread");
        raw_.losses.add(Losses::kRecords, "those of locations that are no CPU thread", location.records);
      }
    }
    for (const OTF2_LocationRef first : raw_.locations_by_paradigm[OTF2_PARADIGM_MPI]) {
      const auto location = raw_.locations.find(first);
      auto process = threads.extract(location == raw_.locations.end() ? kNone : location->second.process);
      if (!process) throw Error{"its MPI ranks are not each a process of their own"};
      std::stable_partition(process.mapped().begin(), process.mapped().end(),
                            [first](OTF2_LocationRef id) { return id == first; });
      add_process(process.key(), process.mapped());
    }
    for (const auto& [process, ids] : threads) add_process(process, ids);
    if (definitions_.locations.empty()) throw Error{"the archive holds no thread"};

    for (const auto& [id, node] : raw_.nodes) {
      if (node.parent == OTF2_UNDEFINED_SYSTEM_TREE_NODE && origin_.machine.empty()) {
        origin_.machine = text(node.name);
      } else if (!hosts_.contains(id)) {
        raw_.losses.add(Losses::kDefinitions, "SYSTEM_TREE_NODE");
      }
    }
  }

  void add_process(OTF2_LocationGroupRef id, const std::vector<OTF2_LocationRef>& threads) {
    const RawDefinitions::Node& process = raw_.processes[id];
    const auto rank = static_cast<std::uint32_t>(definitions_.processes.size());
    const auto node = raw_.nodes.find(process.parent);
    definitions_.processes.emplace_back().host = node == raw_.nodes.end() ? "" : text(node->second.name);
    hosts_.insert(process.parent);
    origin_.process_names.push_back(text(process.name));
    for (std::uint32_t thread = 0; thread < threads.size(); ++thread) {
      location_indices_[threads[thread]] = definitions_.locations.size();
      definitions_.locations.push_back({.rank = rank, .thread = thread});
      origin_.locations.push_back({text(raw_.locations[threads[thread]].name), threads[thread]});
      definitions_.locations.back().is_openmp_worker =
          origin_.locations.back().name.starts_with("OMP thread");
    }
  }

  /// Equal regions become one: some tools define each anew for every process.
  void add_regions() {
    const auto is_mpi = [](const RawDefinitions::Region& region) {
      return region.paradigm == OTF2_PARADIGM_MPI;
    };
    const bool hides_mpi = !archive_.communicators.empty() && std::ranges::none_of(raw_.regions, is_mpi);
    std::map<std::pair<std::array<std::string_view, 4>, std::array<std::uint32_t, 5>>, RegionId> ids;
    for (const RawDefinitions::Region& raw : raw_.regions) {
      const std::string& name = raw_.text(raw.name);
      const auto [entry, is_new] = ids.try_emplace(
          {{name, raw_.text(raw.canonical_name), raw_.text(raw.description), raw_.text(raw.file)},
           {raw.role, raw.paradigm, raw.flags, raw.line, raw.last_line}},
          static_cast<RegionId>(definitions_.regions.size()));
      archive_.regions[raw.id] = entry->second;
      if (!is_new) continue;
      Region region{text(raw.name),
                    text(raw.canonical_name),
                    text(raw.file),
                    raw.line,
                    decoded(kParadigmCodes, raw.paradigm, Paradigm::Other),
                    decoded(kRoleCodes, raw.role, RegionRole::Function)};
      if (hides_mpi && lower_case(name).starts_with("mpi_")) region.paradigm = Paradigm::Mpi;
      const bool is_program = region.role == RegionRole::Program &&
                              region.paradigm == Paradigm::Measurement && archive_.program == kNone &&
                              name != "TRACE BUFFER FLUSH";
      if (is_program) archive_.program = entry->second;
      if (!is_program && region.role == RegionRole::Program) region.role = RegionRole::Code;
      definitions_.regions.push_back(std::move(region));
      origin_.regions.push_back({text(raw.description), raw.role, raw.paradigm, raw.flags, raw.last_line});
    }
    if (archive_.program == kNone) {
      archive_.program = static_cast<RegionId>(definitions_.regions.size());
      definitions_.regions.push_back(
          {"program", "program", "", 0, Paradigm::Measurement, RegionRole::Program});
      origin_.regions.push_back({"", OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM});
    }
  }

  const RankList& ranks_in(OTF2_GroupRef group) {
    const RankList& ranks = raw_.groups[group].members;
    if (!are_among(ranks, definitions_.processes.size()))
      throw Error{"a communicator has a rank that the run has not"};
    return ranks;
  }

  bool is_mpi_communicator(const RawDefinitions::Comm& comm) {
    return comm.kind == Communicator::Kind::Plain && raw_.groups[comm.group].paradigm == OTF2_PARADIGM_MPI;
  }

  /// The model's first two are MPI_COMM_WORLD and MPI_COMM_SELF, wherever the archive has them, if at all.
  void add_predefined(const std::string& name, const RankList& members) {
    const RawDefinitions::Comm* best = nullptr;
    for (const RawDefinitions::Comm& comm : raw_.communicators) {
      const bool fits = is_mpi_communicator(comm) && comm.parent == OTF2_UNDEFINED_COMM &&
                        comm.other_group == OTF2_UNDEFINED_GROUP &&
                        raw_.groups[comm.group].members == members;
      if (fits && (best == nullptr || raw_.text(comm.name) == name)) best = &comm;
    }
    if (best == nullptr) {
      archive_.add({.members = members}, {name});
    } else {
      archive_.communicators[best->id] = archive_.add({.members = members}, {text(best->name), best->flags});
    }
  }

  void add_communicators() {
    const auto is_team = [this](const RawDefinitions::Comm& comm) {
      return comm.kind == Communicator::Kind::Plain && !is_mpi_communicator(comm);
    };
    if (!std::ranges::all_of(raw_.communicators, is_team)) {
      const std::int64_t ranks = std::ssize(raw_.locations_by_paradigm[OTF2_PARADIGM_MPI]);
      add_predefined("MPI_COMM_WORLD",
                     RankList::range(0, ranks == 0 ? std::ssize(definitions_.processes) : ranks));
      add_predefined("MPI_COMM_SELF", {});
    }
    for (const RawDefinitions::Comm& comm : raw_.communicators) {
      if (comm.kind == Communicator::Kind::Group) {
        archive_.use_as_partners(comm.id);
      } else if (comm.kind != Communicator::Kind::Plain) {
        add_window_or_file(comm);
      } else if (!is_mpi_communicator(comm)) {
        add_team(comm);
      } else if (!archive_.communicators.contains(comm.id)) {
        const CommId id = archive_.add({.parent = parent_of(comm),
                                        .members = ranks_in(comm.group),
                                        .other_members = ranks_in(comm.other_group)},
                                       {text(comm.name), comm.flags});
        archive_.communicators[comm.id] = id;
      }
    }
  }

  CommId parent_of(const RawDefinitions::Comm& comm) {
    const CommId parent = id_or_none(archive_.communicators, comm.parent);
    if (parent == kNone && comm.parent != OTF2_UNDEFINED_COMM)
      raw_.losses.add(Losses::kDefinitions, "the parent of a COMM, RMA_WIN or IO_HANDLE");
    return parent;
  }

  void add_window_or_file(const RawDefinitions::Comm& comm) {
    const CommId parent = parent_of(comm);
    const auto path = raw_.paths.find(comm.path);
    const bool is_file = comm.kind == Communicator::Kind::File;
    const CommId id = archive_.add(
        {.parent = parent,
         .members = parent == kNone ? RankList{} : definitions_.communicators[parent].members,
         .kind = comm.kind,
         .name = path == raw_.paths.end() ? "" : text(path->second)},
        {text(comm.name), comm.flags, is_file ? id_or_none(archive_.io_paradigms, comm.io_paradigm) : 0});
    (is_file ? archive_.files : archive_.windows)[comm.id] = id;
    if (is_file) archive_.files_by_path.emplace(comm.path, id);
  }

  void add_team(const RawDefinitions::Comm& comm) {
    const RawDefinitions::Group& group = raw_.groups[comm.group];
    const std::vector<OTF2_LocationRef>& candidates = raw_.locations_by_paradigm[group.paradigm];
    Origin::Team team{text(comm.name), group.paradigm, id_or_none(archive_.teams, comm.parent) + 1U};
    if (raw_.thread_paradigms.contains(group.paradigm)) team.paradigm += kIsDefinedParadigm;
    archive_.copies.charge(static_cast<std::size_t>(group.members.size()) * sizeof(std::uint64_t));
    for (const int member : group.members.to_vector()) {
      const auto index = static_cast<std::size_t>(member);
      if (index < candidates.size() && location_indices_.contains(candidates[index]))
        team.locations.push_back(location_indices_[candidates[index]]);
    }
    archive_.teams[comm.id] = static_cast<std::uint32_t>(origin_.teams.size());
    origin_.teams.push_back(std::move(team));
  }

  /// The first class of running totals that are read at every Enter and Leave.
  void add_counters() {
    const auto is_counter = [this](OTF2_MetricMemberRef id) {
      const auto member = raw_.metric_members.find(id);
      return member != raw_.metric_members.end() && member->second.mode == OTF2_METRIC_ACCUMULATED_START &&
             (member->second.value_type != OTF2_TYPE_DOUBLE ||
              raw_.text(member->second.description).ends_with(kRealCounterMark));
    };
    for (const auto& [id, metric] : raw_.metric_classes) {
      if (is_user_metric(raw_, id)) continue;
      if (metric.occurrence != OTF2_METRIC_SYNCHRONOUS_STRICT || metric.members.size() > kMaxValues ||
          !std::ranges::all_of(metric.members, is_counter) || !definitions_.counters.empty()) {
        std::vector<std::string> names;
        for (const OTF2_MetricMemberRef member : metric.members) {
          if (raw_.metric_members.contains(member)) names.push_back(text(raw_.metric_members[member].name));
        }
        raw_.losses.add(Losses::kDefinitions, "METRIC_CLASS of " + joined(names, " and "));
        continue;
      }
      archive_.counter_class = id;
      for (const OTF2_MetricMemberRef reference : metric.members) {
        const RawDefinitions::MetricMember& member = raw_.metric_members[reference];
        definitions_.counters.push_back(text(member.name));
        if (member.value_type == OTF2_TYPE_DOUBLE)
          definitions_.metrics.counter_forms.push_back(
              {.name = text(member.name), .type = MetricForm::Type::Real});
        origin_.counters.push_back({text(member.description), text(member.unit), member.source,
                                    member.value_type, member.base, u64(member.exponent)});
      }
    }
  }

  ArchiveDefinitions& archive_;
  RawDefinitions& raw_;
  Definitions& definitions_;
  Origin& origin_;
  std::set<OTF2_SystemTreeNodeRef> hosts_;
  std::unordered_map<OTF2_LocationRef, std::uint64_t> location_indices_;
};

}  // namespace

void CopyBudget::charge(std::size_t bytes) {
  constexpr std::size_t kMostMebibytes = 256;
  if ((bytes_ += bytes) > kMostMebibytes << 20U)
    throw Error{"its names and groups take more than " + std::to_string(kMostMebibytes) + " MiB"};
}

std::string CopyBudget::copy_of(const std::string& text) {
  charge(text.size());
  return text;
}

CommId ArchiveDefinitions::add(Communicator communicator, Origin::Communicator details) {
  copies.charge((communicator.members.runs().size() + communicator.other_members.runs().size()) *
                sizeof(RankList::Run));
  definitions.communicators.push_back(std::move(communicator));
  origin.communicators.push_back(std::move(details));
  return static_cast<CommId>(definitions.communicators.size() - 1);
}

void ArchiveDefinitions::use_as_partners(OTF2_GroupRef group) {
  const auto found = raw.groups.find(group);
  if (partners.contains(group) || found == raw.groups.end() || found->second.paradigm != OTF2_PARADIGM_MPI)
    return;
  if (!are_among(found->second.members, definitions.processes.size()))
    throw Error{"a group has a rank that the run has not"};
  partners[group] = add({.members = found->second.members, .kind = Communicator::Kind::Group}, {});
}

ArchiveDefinitions read_global_definitions(OTF2_Reader* reader) {
  ArchiveDefinitions archive{read_raw_definitions(reader)};
  Translator{archive}.translate();
  return archive;
}

}  // namespace tracefold::otf2
