#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>

#include "format/file.hpp"
#include "format/json_output.hpp"
#include "model/support/text.hpp"
#include "replay/machine/machine_file.hpp"
#include "replay/machine/quantity.hpp"

namespace tracefold::predict {
namespace {

std::string plain_key(std::string_view key) {
  std::string plain = lower_case(trimmed(key));
  std::ranges::replace_if(
      plain, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return plain;
}

/// A value, and the keys that lead to it.
struct FileValue {
  const Json& json;
  std::string path;

  [[noreturn]] void refuse(const std::string& advice) const {
    const std::string shown = !json.is_structured() ? json_text(json)
                              : json.is_array()     ? "a list"
                                                    : "an object";
    throw Error{(path.empty() ? "the file" : path) + " is " + shown + "; use " + advice};
  }
  [[nodiscard]] std::string text() const {
    return json.is_string() ? json.get<std::string>() : json.is_number() ? json.dump() : "";
  }
  [[nodiscard]] FileValue child(const std::string& key, const Json& value) const {
    return {value, path.empty() ? key : path + "." + key};
  }
  [[nodiscard]] bool is_unlimited() const { return plain_key(text()) == kUnlimited; }

  [[nodiscard]] double as(Quantity kind, bool may_be_negative = false) const {
    constexpr double kLeastRate = 1e-9;
    const std::optional<double> value = quantity_in(text(), kind);
    if (!value || (*value < 0 && !may_be_negative) || (kind == Quantity::Rate && *value < kLeastRate) ||
        (kind == Quantity::Share && *value > 1) ||
        (kind == Quantity::Size && std::abs(*value - std::round(*value)) > 1e-6))
      refuse(advice_on(kind));
    return *value;
  }
  [[nodiscard]] std::int64_t size() const { return std::llround(as(Quantity::Size)); }
  [[nodiscard]] std::int64_t limit() const { return is_unlimited() ? kNoLimit : size(); }
};

/// Gives out an object's members, and knows which nobody asked for.
class FileObject {
 public:
  explicit FileObject(FileValue value) : value_{std::move(value)} {
    if (!value_.json.is_object()) value_.refuse("an object in braces");
  }

  std::optional<FileValue> find(std::string_view key) {
    known_.emplace_back(key);
    for (const auto& [name, member] : value_.json.items()) {
      if (plain_key(name) == key) return value_.child(name, member);
    }
    return std::nullopt;
  }
  double number(std::string_view key, Quantity kind, double otherwise = 0) {
    const std::optional<FileValue> found = find(key);
    return found ? found->as(kind) : otherwise;
  }
  [[noreturn]] void miss(const std::string& key, const std::string& advice) const {
    throw Error{value_.child(key, value_.json).path + " is missing; give " + advice};
  }

  /// A misspelt key would otherwise change nothing, and nobody would know.
  void refuse_other_keys() const {
    for (const auto& [name, member] : value_.json.items()) {
      if (const std::string key = plain_key(name); std::ranges::count(known_, key) == 0 && !is_remark(key))
        throw Error{value_.child(name, member).path + " is not a known key; did you mean '" +
                    nearest_word(key, known_) + "'?"};
    }
  }

  static bool is_remark(std::string_view key) {
    return key.starts_with('_') || key.starts_with('#') || key.starts_with("//") ||
           key.starts_with("comment") || key == "name" || key == "note" || key == "notes" ||
           key.starts_with("remark") || key == "description" || key == "fit_error";
  }

 private:
  FileValue value_;
  std::vector<std::string> known_;
};

/// Ends the reading of `object`.
Link::Range range_in(FileObject& object) {
  Link::Range range;
  if (const auto from = object.find("from")) range.from = from->size();
  const std::optional<FileValue> latency = object.find("latency");
  const std::optional<FileValue> bandwidth = object.find("bandwidth");
  if (latency) range.time.fixed = latency->as(Quantity::Time);
  if (bandwidth && !bandwidth->is_unlimited()) range.time.per_byte = 1 / bandwidth->as(Quantity::Rate);
  for (const auto& [key, line] : kRangeLines) {
    range.*line = {object.number(key, Quantity::Time),
                   object.number(std::string{key} + "_per_byte", Quantity::TimePerByte,
                                 line == &Link::Range::gap ? range.time.per_byte : 0)};
  }
  object.refuse_other_keys();
  if (!latency) object.miss("latency", advice_on(Quantity::Time));
  if (!bandwidth) object.miss("bandwidth", advice_on(Quantity::Rate));
  return range;
}

std::vector<Link::Range> ranges_in(const FileValue& list) {
  if (!list.json.is_array() || list.json.empty()) list.refuse("a list of one or more ranges");
  std::vector<Link::Range> ranges;
  for (const Json& element : list.json) {
    FileObject object{{element, list.path + "[" + std::to_string(ranges.size()) + "]"}};
    ranges.push_back(range_in(object));
  }
  std::ranges::sort(ranges, {}, &Link::Range::from);
  if (const auto twin = std::ranges::adjacent_find(ranges, {}, &Link::Range::from); twin != ranges.end())
    throw Error{list.path + " has two ranges from " + std::to_string(twin->from) + " B"};
  return ranges;
}

Curve curve_in(const FileValue& value, bool may_be_negative) {
  if (!value.json.is_object()) value.refuse(R"(times by size, such as {"1 KiB": "50 ns"})");
  Curve curve;
  for (const auto& [key, time] : value.json.items()) {
    if (FileObject::is_remark(plain_key(key))) continue;
    const Json size = key;
    const std::int64_t bytes = FileValue{size, "a key of " + value.path}.size();
    if (!curve.points.emplace(bytes, value.child(key, time).as(Quantity::Time, may_be_negative)).second)
      throw Error{value.path + " has two times for " + std::to_string(bytes) + " B"};
  }
  return curve;
}

/// With one range, its keys may stand in the link itself.
Link link_in(const FileValue& value) {
  FileObject object{value};
  Link link;
  if (const auto limit = object.find("eager_limit")) link.eager_limit = limit->limit();
  if (const auto limit = object.find("acknowledged_above")) link.acknowledged_above = limit->limit();
  link.sender_overlap = object.number("sender_overlap", Quantity::Share);
  link.receiver_overlap = object.number("receiver_overlap", Quantity::Share);
  if (const auto curve = object.find("cold_extra")) link.cold_extra = curve_in(*curve, false);
  if (const auto ranges = object.find("ranges")) {
    if (const auto stray = object.find("latency"), other = object.find("bandwidth"); stray || other)
      throw Error{(stray ? stray : other)->path +
                  " stands beside ranges; change it in those, or remove them"};
    object.refuse_other_keys();
    link.ranges = ranges_in(*ranges);
  } else {
    link.ranges = {range_in(object)};
  }
  if (link.ranges.front().from != 0) throw Error{value.path + " has no range from 0 B"};
  return link;
}

void read_collectives(const FileValue& value, Machine& machine) {
  FileObject object{value};
  for (std::size_t index = 0; index < kPatternNames.size(); ++index) {
    if (const auto curve = object.find(kPatternNames[index]))
      machine.collective_extras[index] = curve_in(*curve, true);
  }
  object.refuse_other_keys();
}

std::vector<std::string> warnings_in(const FileValue& measured) {
  std::vector<std::string> warnings;
  const auto list = measured.json.is_object() ? FileObject{measured}.find("warnings") : std::nullopt;
  if (!list) return warnings;
  for (const Json& warning : list->json) {
    if (warning.is_string())
      warnings.push_back("when the machine was calibrated: " + warning.get<std::string>());
  }
  return warnings;
}

/// A byte passes a sender, a wire and a receiver, and the slowest of them takes a third of its time at least.
void warn_of_stale_gap(const Link& link, const std::string& name, std::vector<std::string>& warnings) {
  constexpr double kLeastShare = 0.25;
  const Link::Range& last = link.ranges.back();
  if (std::max({last.send.per_byte, last.gap.per_byte, last.receive.per_byte}) >=
      kLeastShare * last.time.per_byte)
    return;
  warnings.push_back("in the machine's " + name +
                     ", gap_per_byte lets a row of large messages go much faster than the bandwidth of " +
                     text_of(link.bandwidth(), Quantity::Rate) +
                     "; if you have lowered that, remove gap_per_byte");
}

std::uint32_t count_in(const FileValue& value) {
  const std::optional<double> count = quantity_in(value.text(), Quantity::Size);
  if (!count || *count < 1 || *count > INT32_MAX || *count != std::round(*count))
    value.refuse("a whole number, 1 or more");
  return static_cast<std::uint32_t>(*count);
}

Json parsed(std::string_view text) {
  constexpr int kDeepest = 64;
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ||
      text.substr(0, 2).find('\0') != std::string_view::npos)
    throw Error{"it is not UTF-8 text; if it is UTF-16, save it as UTF-8"};
  std::vector<std::set<std::string>> keys;
  const auto check = [&keys](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kDeepest) throw Error{"it is nested too deeply for a machine file"};
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event != Json::parse_event_t::key) return true;
    if (const std::string key = plain_key(value.get<std::string>());
        !FileObject::is_remark(key) && !keys.back().insert(key).second)
      throw Error{"the key " + json_text(value) + " is given twice in one object"};
    return true;
  };
  try {
    return Json::parse(text, check, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error{"it is not valid JSON: " + valid_utf8(message.substr(message.find(']') + 2))};
  }
}

}  // namespace

Machine machine_from(std::string_view text) {
  const Json json = parsed(text);
  FileObject file{{json, ""}};
  if (const auto version = file.find("machine_file_version");
      version && count_in(*version) > kMachineFileVersion)
    throw Error{"its machine_file_version is " + version->text() + ", which needs a newer Tracefold"};
  const std::optional<FileValue> network = file.find("network");
  if (!network) {
    file.miss(
        "network",
        R"(a file from 'tracefold calibrate', or at least {"network": {"latency": "2 us", "bandwidth": "10 GB/s"}})");
  }
  Machine machine{.network = link_in(*network)};
  const std::optional<FileValue> ranks_per_node = file.find("ranks_per_node");
  if (const auto within_node = file.find("within_node")) {
    if (!ranks_per_node) file.miss("ranks_per_node", "the number of ranks that within_node is for");
    machine.within_node = link_in(*within_node);
    machine.ranks_per_node = count_in(*ranks_per_node);
  } else if (ranks_per_node) {
    file.miss("within_node", "the link between the ranks of a node, or remove ranks_per_node");
  }
  if (const auto copy = file.find("copy")) machine.copy = curve_in(*copy, false);
  machine.connect_delay = file.number("connect_delay", Quantity::Time);
  machine.poll = file.number("poll", Quantity::Time);
  machine.piece = file.number("pack_piece", Quantity::Time);
  if (const auto collectives = file.find("collective_extras")) read_collectives(*collectives, machine);
  if (const auto measured = file.find("measured")) machine.warnings = warnings_in(*measured);
  file.refuse_other_keys();
  warn_of_stale_gap(machine.network, "network", machine.warnings);
  if (machine.within_node) warn_of_stale_gap(*machine.within_node, "within_node", machine.warnings);
  return machine;
}

Machine read_machine(const std::filesystem::path& path) {
  constexpr std::streamsize kLargest = std::streamsize{4} << 20U;
  // As a stream, since it may come from a pipe.
  std::ifstream in{path, std::ios::binary};
  std::string text(kLargest + 1, '\0');
  if (!in || in.read(text.data(), kLargest + 1).bad())
    throw system_failure("cannot read the machine file " + path.string());
  text.resize(static_cast<std::size_t>(in.gcount()));
  return naming_file(path, [&] {
    if (in.gcount() > kLargest) throw Error{"it is too large for a machine file"};
    return machine_from(text);
  });
}

}  // namespace tracefold::predict
