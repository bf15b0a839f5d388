#include "format/cube/anchor_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>
#include <unordered_map>

#include "format/cube/layout.hpp"
#include "format/cube/metric_rows.hpp"
#include "format/notes/notes.hpp"
#include "model/support/numbers.hpp"
#include "model/support/text.hpp"

namespace tracefold::cube {
namespace {

constexpr unsigned kNewestVersion = 4;
constexpr std::size_t kMostAnchorMebibytes = 1024;
constexpr std::size_t kLongestHostName = 1024;
constexpr std::size_t kMostCounterTotals = 50'000'000;  ///< Call paths times counters.

Error damaged_anchor(std::string_view cause) {
  return Error{fmt::format("anchor.xml is damaged ({})", cause)};
}

unsigned number_in(std::string_view text, std::string_view what) {
  if (const auto number = whole_number_in<unsigned>(trimmed(text))) return *number;
  throw damaged_anchor(fmt::format("{} is not a number", what));
}

/// In document order, at any depth.
std::vector<pugi::xml_node> descendants(const pugi::xml_node& root, std::string_view name) {
  std::vector<pugi::xml_node> found;
  root.find_node([&](const pugi::xml_node& node) {
    if (node.name() == name) found.push_back(node);
    return false;
  });
  return found;
}

Region region_from(const pugi::xml_node& element) {
  Region region{element.child_value("name"),
                element.child_value("mangled_name"),
                element.attribute("mod").value(),
                static_cast<std::uint32_t>(std::max(element.attribute("begin").as_int(), 0)),
                Paradigm::Other,
                RegionRole::Function};
  for (std::size_t code = 0; code < kParadigms; ++code) {
    if (name_of(static_cast<Paradigm>(code)) == element.child_value("paradigm"))
      region.paradigm = static_cast<Paradigm>(code);
  }
  if (region.paradigm == Paradigm::Other && region.name.starts_with("MPI_")) region.paradigm = Paradigm::Mpi;
  const auto* role = std::ranges::find(kRoleNames, std::string_view{element.child_value("role")});
  if (role != kRoleNames.end()) region.role = static_cast<RegionRole>(role - kRoleNames.begin());
  return region;
}

class AnchorReader {
 public:
  explicit AnchorReader(const Members& members) : members_{members} {}

  Anchor read() {
    pugi::xml_document document;
    const pugi::xml_node cube = parse_anchor(document);
    const NoteLookup note = [&cube](const std::string& name) -> std::string {
      return cube.find_child_by_attribute("attr", "key", (kNoteKey + name).c_str())
          .attribute("value")
          .value();
    };
    read_system(cube.child("system"));
    read_metrics_notes(note, result_.definitions);
    choose_metrics(cube.child("metrics"));
    result_.profile = Profile{result_.definitions.counters.size()};
    read_program(cube.child("program"));
    read_attributes(cube);
    const auto region = [this](std::uint32_t number) {
      return region_ids_.contains(number) ? region_ids_.at(number) : kNone;
    };
    read_intrusion_notes(note, region, result_.definitions);
    anchor_.is_by_tracefold = !cube.find_child_by_attribute("attr", "key", kCompleteKey).empty();
    return std::move(anchor_);
  }

 private:
  pugi::xml_node parse_anchor(pugi::xml_document& document) const {
    const auto anchor = members_.find(kAnchorName);
    if (anchor == members_.end())
      throw Error{"the file is damaged or is not a CUBE profile (it has no anchor.xml)"};
    const ByteSpan text = anchor->second;
    if (is_gzip(text)) throw Error{"its anchor.xml is compressed, which Tracefold does not read"};
    if (text.size() > kMostAnchorMebibytes << 20U)
      throw Error{fmt::format("anchor.xml is larger than {} MiB", kMostAnchorMebibytes)};
    const auto parsed =
        document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (parsed.status == pugi::status_out_of_memory) throw std::bad_alloc{};
    if (!parsed) throw damaged_anchor(parsed.description());
    const pugi::xml_node cube = document.child("cube");
    const std::string_view version = cube.attribute("version").value();
    if (number_in(version.substr(0, version.find('.')), "its version") > kNewestVersion)
      throw Error{fmt::format("it needs a reader of CUBE {:.20}, and this Tracefold reads CUBE {}", version,
                              kNewestVersion)};
    return cube;
  }

  void warn(std::string text) { result_.definitions.run.warnings.push_back(std::move(text)); }

  void read_attributes(const pugi::xml_node& cube) {
    for (const pugi::xml_node& attribute : cube.children("attr")) {
      const std::string_view key = attribute.attribute("key").value();
      if (key == kCompleteKey) result_.definitions.run.complete = attribute.attribute("value").as_bool();
      if (key.starts_with(kWarningKey)) warn(attribute.attribute("value").value());
      if (!key.starts_with(kFileKey)) continue;
      if (std::optional<FileTotals> file = file_of_note(attribute.attribute("value").value())) {
        result_.definitions.run.files.push_back(std::move(*file));
      } else {
        warn("the note '" + std::string{key} + "' is damaged, so a file is missing from the table");
      }
    }
  }

  void read_system(const pugi::xml_node& system) {
    Definitions& definitions = result_.definitions;
    definitions.processes.resize(descendants(system, "locationgroup").size());
    definitions.locations.resize(descendants(system, "location").size(), {.rank = kNone});
    for (const pugi::xml_node& node : descendants(system, "systemtreenode")) {
      const std::string_view host = node.child_value("name");
      if (host.size() > kLongestHostName)
        throw Error{fmt::format("a host's name is longer than {} bytes", kLongestHostName)};
      for (const pugi::xml_node& group : node.children("locationgroup")) read_process(group, host);
    }
    if (std::ranges::count(definitions.locations, kNone, &Location::rank) > 0)
      throw damaged_anchor("a location is in no process, or has another's id");
    if (definitions.locations.empty()) throw Error{"anchor.xml names no thread"};
    const pugi::xml_node grid = system.select_node("topologies/cart[starts-with(@name, 'Comm ')]").node();
    for (const pugi::xml_node& axis : grid.children("dim"))
      result_.grid.push_back({axis.attribute("size").as_uint(), axis.attribute("periodic").as_bool()});
  }

  void read_process(const pugi::xml_node& group, std::string_view host) {
    Definitions& definitions = result_.definitions;
    const unsigned rank = number_in(group.child_value("rank"), "a rank");
    if (rank >= definitions.processes.size()) throw damaged_anchor("a rank is out of range");
    definitions.processes[rank].host = host;
    for (const pugi::xml_node& location : group.children("location")) {
      const unsigned id = number_in(location.attribute("Id").value(), "a location's id");
      if (id >= definitions.locations.size()) throw damaged_anchor("a location is out of range");
      definitions.locations[id] = {.rank = rank, .thread = location.child("rank").text().as_uint()};
      definitions.locations[id].is_openmp_worker =
          std::string_view{location.child_value("name")}.starts_with("OMP thread");
    }
  }

  void choose_metrics(const pugi::xml_node& list) {
    const std::vector<Metric> fixed = metrics_for({});
    std::vector<Anchor::StoredMetric>& chosen = anchor_.metrics;
    std::set<unsigned> ids;
    std::set<std::size_t> slots;
    for (const pugi::xml_node& element : descendants(list, "metric")) {
      if (!ids.insert(id_of(element)).second) throw damaged_anchor("two metrics have one id");
      const std::string name = element.child_value("uniq_name");
      const std::string_view type = element.child_value("dtype");
      const auto known = std::ranges::find(fixed, name, &Metric::name);
      if (known != fixed.end()) {
        if (type != known->type || is_inclusive(element) != known->inclusive)
          throw Error{"the metric '" + name + "' is of an unexpected type"};
        chosen.push_back(
            {id_of(element), name, known->inclusive, static_cast<std::size_t>(known - fixed.begin())});
        if (!slots.insert(chosen.back().slot).second) throw damaged_anchor("two metrics are named " + name);
      } else if (type == (result_.definitions.metrics.is_real(name) ? "DOUBLE" : "UINT64") &&
                 is_inclusive(element)) {
        chosen.push_back({id_of(element), name, true, kFixedMetrics + result_.definitions.counters.size()});
        result_.definitions.counters.push_back(name);
      }
    }
    for (const FixedMetric needed : {kVisits, kTime}) {
      if (!slots.contains(needed))
        warn("the file has no metric '" + fixed[needed].name + "', which is shown as 0");
    }
    check_owners(members_, ids);
  }

  static unsigned id_of(const pugi::xml_node& element) {
    return number_in(element.attribute("id").value(), "an id");
  }

  static bool is_inclusive(const pugi::xml_node& metric) {
    return std::string_view{metric.attribute("type").value()} == "INCLUSIVE";
  }

  void read_program(const pugi::xml_node& program) {
    for (const pugi::xml_node& element : program.children("region")) {
      if (!region_ids_.emplace(id_of(element), static_cast<RegionId>(result_.definitions.regions.size()))
               .second)
        throw damaged_anchor("two regions have one id");
      result_.definitions.regions.push_back(region_from(element));
    }
    std::vector<pugi::xml_node> elements{program};
    for (std::uint32_t node = 0; node < elements.size(); ++node) {
      anchor_.children.emplace_back();
      for (const pugi::xml_node& child : elements[node].children("cnode")) {
        const auto region =
            region_ids_.find(number_in(child.attribute("calleeId").value(), "a call's region"));
        if (region == region_ids_.end()) throw damaged_anchor("a call names no region");
        if (elements.size() * result_.profile.counter_count() > kMostCounterTotals)
          throw Error{fmt::format("its call paths times its counters are more than {}", kMostCounterTotals)};
        anchor_.children[node].push_back(static_cast<std::uint32_t>(elements.size()));
        elements.push_back(child);
        anchor_.paths.push_back(result_.profile.child(anchor_.paths[node], region->second));
      }
    }
    if (anchor_.paths.size() > 1)
      result_.definitions.run.command = {
          result_.definitions.regions[result_.profile.tree()[1].region].canonical_name};
  }

  const Members& members_;
  std::unordered_map<unsigned, RegionId> region_ids_;
  Anchor anchor_;
  Contents& result_ = anchor_.contents;
};

}  // namespace

Anchor read_anchor(const Members& members) { return AnchorReader{members}.read(); }

}  // namespace tracefold::cube
