#include "format/cube/reader.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <pugixml.hpp>
#include <unordered_map>

#include "format/cube/layout.hpp"
#include "format/cube/tar.hpp"
#include "format/intrusion_notes.hpp"

namespace tracefold::cube {
namespace {

/// Numbers in the byte order that the index file shows.
class NumberReader {
 public:
  NumberReader(ByteSpan bytes, std::string_view magic) : in_{bytes} {
    if (!as_text(bytes).starts_with(magic)) throw Error{"a metric's values are compressed or damaged"};
    in_.raw(magic.size());
  }

  std::uint64_t get(std::size_t size) {
    const ByteSpan bytes = in_.raw(size);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) value = value << 8U | bytes[big_endian ? i : size - 1 - i];
    return value;
  }

  bool big_endian = false;

 private:
  ByteReader in_;
};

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
  const auto* role = std::ranges::find(kRoleNames, std::string_view{element.child_value("role")});
  if (role != kRoleNames.end()) region.role = static_cast<RegionRole>(role - kRoleNames.begin());
  return region;
}

class Reader {
 public:
  Reader(ByteSpan file, const VisitObserver& observer) : members_{list_members(file)}, observer_{observer} {}

  Contents read() {
    const auto anchor = members_.find(kAnchorName);
    if (anchor == members_.end())
      throw Error{"the file is cut short or is not a CUBE profile (it has no anchor.xml)"};
    pugi::xml_document document;
    const auto parsed = document.load_buffer(anchor->second.data(), anchor->second.size(),
                                             pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (!parsed) throw Error{std::string{"anchor.xml is damaged ("} + parsed.description() + ")"};
    const pugi::xml_node cube = document.child("cube");
    read_system(cube.child("system"));
    const auto metrics = choose_metrics(cube.child("metrics"));
    result_.profile = Profile{result_.definitions.counters.size()};
    read_program(cube.child("program"));
    read_attributes(cube);
    for (const auto& [element, slot] : metrics) read_values(element, slot);
    return std::move(result_);
  }

 private:
  void read_attributes(const pugi::xml_node& cube) {
    for (const pugi::xml_node& attribute : cube.children("attr")) {
      const std::string_view key = attribute.attribute("key").value();
      if (key == kCompleteKey) result_.definitions.run.complete = attribute.attribute("value").as_bool();
      if (key.starts_with(kWarningKey))
        result_.definitions.run.warnings.emplace_back(attribute.attribute("value").value());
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
    const auto groups = system.select_nodes(".//locationgroup");
    definitions.processes.resize(groups.size());
    definitions.locations.resize(system.select_nodes(".//locationgroup/location").size());
    for (const auto& group : groups) {
      const unsigned rank = group.node().child("rank").text().as_uint();
      if (rank >= groups.size()) throw Error{"anchor.xml is damaged (a rank is out of range)"};
      definitions.processes[rank].host = group.node().parent().child_value("name");
      for (const pugi::xml_node& location : group.node().children("location")) {
        const unsigned id = location.attribute("Id").as_uint();
        if (id >= definitions.locations.size())
          throw Error{"anchor.xml is damaged (a location is out of range)"};
        definitions.locations[id] = {.rank = rank, .thread = location.child("rank").text().as_uint()};
      }
    }
    if (definitions.locations.empty()) throw Error{"anchor.xml names no thread"};
  }

  /// Pairs each metric that the model can hold with its position in metrics_for().
  std::vector<std::pair<pugi::xml_node, std::size_t>> choose_metrics(const pugi::xml_node& list) {
    const std::vector<Metric> fixed = metrics_for({});
    std::vector<std::pair<pugi::xml_node, std::size_t>> chosen;
    for (const auto& found : list.select_nodes(".//metric")) {
      const pugi::xml_node element = found.node();
      const std::string name = element.child_value("uniq_name");
      const std::string_view type = element.child_value("dtype");
      const auto known = std::ranges::find(fixed, name, &Metric::name);
      if (known != fixed.end()) {
        if (type != known->type || is_inclusive(element) != known->inclusive)
          throw Error{"the metric '" + name + "' is of an unexpected type"};
        chosen.emplace_back(element, known - fixed.begin());
      } else if (type == "UINT64" && is_inclusive(element)) {
        chosen.emplace_back(element, kFixedMetrics + result_.definitions.counters.size());
        result_.definitions.counters.push_back(name);
      }
    }
    return chosen;
  }

  static bool is_inclusive(const pugi::xml_node& metric) {
    return std::string_view{metric.attribute("type").value()} == "INCLUSIVE";
  }

  void read_program(const pugi::xml_node& program) {
    for (const pugi::xml_node& element : program.children("region")) {
      region_ids_[element.attribute("id").as_uint()] =
          static_cast<RegionId>(result_.definitions.regions.size());
      result_.definitions.regions.push_back(region_from(element));
    }
    std::vector<pugi::xml_node> elements{program};
    for (std::uint32_t node = 0; node < elements.size(); ++node) {
      children_.emplace_back();
      for (const pugi::xml_node& child : elements[node].children("cnode")) {
        const auto region = region_ids_.find(child.attribute("calleeId").as_uint());
        if (region == region_ids_.end()) throw Error{"anchor.xml is damaged (a call names no region)"};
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
    const std::string id = metric.attribute("id").value();
    const auto index_file = members_.find(id + ".index");
    const auto data_file = members_.find(id + ".data");
    if (index_file == members_.end() || data_file == members_.end()) return;
    NumberReader index{index_file->second, kIndexMagic};
    NumberReader data{data_file->second, kDataMagic};
    index.big_endian = data.big_endian = index.get(4) != 1;
    index.get(2);
    const bool sparse = index.get(1) == kSparseIndex;
    const std::vector<std::uint32_t> order = row_order(children_, is_inclusive(metric));
    const std::uint64_t rows = sparse ? index.get(4) : order.size();
    for (std::uint64_t row = 0; row < rows; ++row) {
      const std::uint64_t position = sparse ? index.get(4) : row;
      if (position >= order.size()) throw Error{"a metric has a row for a call that does not exist"};
      for (Location& location : result_.definitions.locations)
        add_value(paths_[order[position]], location, slot, data.get(8));
    }
  }

  void add_value(PathId path, Location& location, std::size_t slot, std::uint64_t value) {
    if (value == 0) return;
    PathTotals& totals = result_.profile.totals(path);
    switch (slot) {
      case kVisits:
        totals.visits += value;
        location.events += 2 * value;
        if (observer_) observer_(location.rank, result_.profile.tree()[path].region, value);
        break;
      case kTime:
        totals.inclusive += to_nanoseconds(value);
        if (result_.profile.tree()[path].parent == CallTree::kTop) location.duration += to_nanoseconds(value);
        break;
      case kMinTime: totals.shortest = std::min(totals.shortest, to_nanoseconds(value)); break;
      case kMaxTime: totals.longest = std::max(totals.longest, to_nanoseconds(value)); break;
      default:
        (slot < kFixedMetrics ? totals.traffic.bytes[slot - kFirstTraffic]
                              : result_.profile.counters(path)[slot - kFixedMetrics]) += value;
    }
  }

  std::map<std::string, ByteSpan, std::less<>> members_;
  const VisitObserver& observer_;
  std::unordered_map<unsigned, RegionId> region_ids_;
  Contents result_{Definitions{}, Profile{}};
  // By node of the file's call tree, which may name one call path twice.
  std::vector<std::vector<std::uint32_t>> children_;
  std::vector<PathId> paths_{CallTree::kTop};
};

}  // namespace

Contents read(const std::filesystem::path& path, const VisitObserver& observer) {
  const MappedFile file{path};
  return naming_file(path, [&] { return Reader{file.bytes(), observer}.read(); });
}

}  // namespace tracefold::cube
