#include "format/cube/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <pugixml.hpp>
#include <set>
#include <unordered_map>

#include "format/cube/annotation_metrics.hpp"
#include "format/cube/layout.hpp"
#include "format/cube/metric_rows.hpp"
#include "format/notes/file_notes.hpp"
#include "format/notes/intrusion_notes.hpp"
#include "format/notes/metrics_note.hpp"
#include "model/metric_values.hpp"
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

void add_to(std::uint64_t& sum, std::uint64_t value) {
  if (__builtin_add_overflow(sum, value, &sum)) throw Error{"a sum is out of range"};
}

Nanoseconds to_nanoseconds(std::uint64_t bits) {
  const auto seconds = std::bit_cast<double>(bits);
  if (!(seconds > -1e-6 && seconds < 9e9)) throw Error{"a time is not a number or out of range"};
  return static_cast<Nanoseconds>(std::llround(std::max(seconds, 0.0) * 1e9));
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

class Reader {
 public:
  Reader(ByteSpan file, Listener* listener) : members_{list_members(file)}, listener_{listener} {}

  Contents read() {
    pugi::xml_document document;
    const pugi::xml_node cube = parse_anchor(document);
    read_system(cube.child("system"));
    read_metrics_note(
        cube.find_child_by_attribute("attr", "key", (std::string{kNoteKey} + kMetricsNote).c_str())
            .attribute("value")
            .value(),
        result_.definitions);
    const auto metrics = choose_metrics(cube.child("metrics"));
    result_.profile = Profile{result_.definitions.counters.size()};
    read_program(cube.child("program"));
    read_attributes(cube);
    orders_ = {row_order(children_, false), row_order(children_, true)};
    if (listener_ != nullptr) listener_->begin(result_.definitions, result_.profile.tree());
    for (const auto& [element, slot] : metrics) read_values(element, slot);
    read_annotations();
    if (!cube.find_child_by_attribute("attr", "key", kCompleteKey)) doubt_times();
    return std::move(result_);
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

  void read_annotations() {
    const auto member = members_.find(kAnnotationsName);
    if (member == members_.end()) return;
    std::vector<PathId> paths;
    for (const std::uint32_t node : orders_[0]) paths.push_back(paths_[node]);
    result_.annotations.add(AnnotationTable::unpack(member->second, paths.size()), paths);
  }

  /// Other tools' files have no checksums, but damage to a time often shows against the caller's.
  void doubt_times() {
    const Profile& profile = result_.profile;
    std::vector<double> in_callees(profile.tree().size());
    for (auto path = static_cast<PathId>(in_callees.size() - 1); path > CallTree::kTop; --path) {
      const double own = to_seconds(profile.totals(path).inclusive);
      in_callees[profile.tree()[path].parent] += own;
      if (in_callees[path] <= 1.01 * own + 1e-6 || profile.totals(path).inclusive == UINT64_MAX) continue;
      return warn("'" + result_.definitions.regions[profile.tree()[path].region].name +
                  "' has less time than its callees, so the file may be damaged");
    }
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
    const auto note = [&cube](const std::string& name) -> std::string {
      return cube.find_child_by_attribute("attr", "key", (kNoteKey + name).c_str())
          .attribute("value")
          .value();
    };
    const auto region = [this](std::uint32_t number) {
      return region_ids_.contains(number) ? region_ids_.at(number) : kNone;
    };
    read_notes(note, region, result_.definitions);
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

  /// Pairs each metric that the model can hold with its position in metrics_for().
  std::vector<std::pair<pugi::xml_node, std::size_t>> choose_metrics(const pugi::xml_node& list) {
    const std::vector<Metric> fixed = metrics_for({});
    std::vector<std::pair<pugi::xml_node, std::size_t>> chosen;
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
        chosen.emplace_back(element, known - fixed.begin());
        if (!slots.insert(chosen.back().second).second) throw damaged_anchor("two metrics are named " + name);
      } else if (type == (result_.definitions.metrics.is_real(name) ? "DOUBLE" : "UINT64") &&
                 is_inclusive(element)) {
        chosen.emplace_back(element, kFixedMetrics + result_.definitions.counters.size());
        result_.definitions.counters.push_back(name);
      }
    }
    for (const FixedMetric needed : {kVisits, kTime}) {
      if (!slots.contains(needed))
        warn("the file has no metric '" + fixed[needed].name + "', which is shown as 0");
    }
    check_owners(members_, ids);
    return chosen;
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
      children_.emplace_back();
      for (const pugi::xml_node& child : elements[node].children("cnode")) {
        const auto region =
            region_ids_.find(number_in(child.attribute("calleeId").value(), "a call's region"));
        if (region == region_ids_.end()) throw damaged_anchor("a call names no region");
        if (elements.size() * result_.profile.counter_count() > kMostCounterTotals)
          throw Error{fmt::format("its call paths times its counters are more than {}", kMostCounterTotals)};
        children_[node].push_back(static_cast<std::uint32_t>(elements.size()));
        elements.push_back(child);
        paths_.push_back(result_.profile.child(paths_[node], region->second));
      }
    }
    if (paths_.size() > 1)
      result_.definitions.run.command = {
          result_.definitions.regions[result_.profile.tree()[1].region].canonical_name};
  }

  void read_values(const pugi::xml_node& metric, std::size_t slot) {
    const std::vector<std::uint32_t>& order = orders_[is_inclusive(metric) ? 1 : 0];
    std::vector<Location>& locations = result_.definitions.locations;
    try {
      MetricRows rows = rows_of(members_, id_of(metric), order.size(), locations.size());
      for (const std::uint32_t position : rows.positions) {
        for (Location& location : locations)
          add_value(paths_[order[position]], location, slot, rows.values.word(kValueBytes));
      }
    } catch (const Error& error) {
      throw Error{fmt::format("the values of '{:.80}' cannot be read ({})", metric.child_value("uniq_name"),
                              error.what())};
    }
  }

  void add_value(PathId path, Location& location, std::size_t slot, std::uint64_t value) {
    if (value == 0) return;
    if (slot == kTime || slot == kMinTime || slot == kMaxTime) value = to_nanoseconds(value);
    if (slot >= kFixedMetrics &&
        result_.definitions.metrics.is_real(result_.definitions.counters[slot - kFixedMetrics]))
      value = static_cast<std::uint64_t>(parts_in(value));
    if (listener_ != nullptr) listener_->value(location.rank, path, slot, value);
    PathTotals& totals = result_.profile.totals(path);
    switch (slot) {
      case kVisits:
        add_to(totals.visits, value);
        add_to(events_, value);
        add_to(events_, value);
        location.events += 2 * value;
        break;
      case kTime:
        totals.inclusive += std::min(value, UINT64_MAX - totals.inclusive);
        if (result_.profile.tree()[path].parent == CallTree::kTop) add_to(location.duration, value);
        break;
      case kMinTime: totals.shortest = std::min(totals.shortest, value); break;
      case kMaxTime: totals.longest = std::max(totals.longest, value); break;
      default:
        (slot < kFixedMetrics ? totals.traffic.bytes[slot - kFirstTraffic]
                              : result_.profile.counters(path)[slot - kFixedMetrics]) += value;
    }
  }

  Members members_;
  Listener* listener_;
  std::unordered_map<unsigned, RegionId> region_ids_;
  Contents result_{Definitions{}, Profile{}, {}};
  // By node of the file's call tree, which may name one call path twice.
  std::vector<std::vector<std::uint32_t>> children_;
  std::vector<PathId> paths_{CallTree::kTop};
  std::array<std::vector<std::uint32_t>, 2> orders_;  ///< Of exclusive and of inclusive metrics' rows.
  std::uint64_t events_ = 0;
};

}  // namespace

Contents parse(ByteSpan file, Listener* listener) { return Reader{file, listener}.read(); }

Contents read(const std::filesystem::path& path, Listener* listener) {
  const MappedFile file{path};
  return naming_file(path, [&] { return parse(file.bytes(), listener); });
}

}  // namespace tracefold::cube
