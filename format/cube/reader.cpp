#include "format/cube/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "format/cube/anchor_reader.hpp"
#include "format/cube/annotation_metrics.hpp"
#include "format/cube/layout.hpp"
#include "format/cube/metric_rows.hpp"
#include "model/metric_values.hpp"

namespace tracefold::cube {
namespace {

void add_to(std::uint64_t& sum, std::uint64_t value) {
  if (__builtin_add_overflow(sum, value, &sum)) throw Error{"a sum is out of range"};
}

Nanoseconds to_nanoseconds(std::uint64_t bits) {
  const auto seconds = std::bit_cast<double>(bits);
  if (!(seconds > -1e-6 && seconds < 9e9)) throw Error{"a time is not a number or out of range"};
  return static_cast<Nanoseconds>(std::llround(std::max(seconds, 0.0) * 1e9));
}

class Reader {
 public:
  Reader(ByteSpan file, Listener* listener) : members_{list_members(file)}, listener_{listener} {}

  Contents read() {
    if (listener_ != nullptr) listener_->begin(result_.definitions, result_.profile.tree());
    for (const Anchor::StoredMetric& metric : anchor_.metrics) read_values(metric);
    read_annotations();
    if (!anchor_.is_by_tracefold) doubt_times();
    return std::move(result_);
  }

 private:
  void read_annotations() {
    const auto member = members_.find(kAnnotationsName);
    if (member == members_.end()) return;
    std::vector<PathId> paths;
    for (const std::uint32_t node : orders_[0]) paths.push_back(anchor_.paths[node]);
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
      return result_.definitions.run.warnings.push_back(
          "'" + result_.definitions.regions[profile.tree()[path].region].name +
          "' has less time than its callees, so the file may be damaged");
    }
  }

  void read_values(const Anchor::StoredMetric& metric) {
    const std::vector<std::uint32_t>& order = orders_[metric.is_inclusive ? 1 : 0];
    std::vector<Location>& locations = result_.definitions.locations;
    try {
      MetricRows rows = rows_of(members_, metric.id, order.size(), locations.size());
      for (const std::uint32_t position : rows.positions) {
        for (Location& location : locations)
          add_value(anchor_.paths[order[position]], location, metric.slot, rows.values.word(kValueBytes));
      }
    } catch (const Error& error) {
      throw Error{fmt::format("the values of '{:.80}' cannot be read ({})", metric.name, error.what())};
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
  Anchor anchor_ = read_anchor(members_);
  Contents& result_ = anchor_.contents;
  /// Of exclusive and of inclusive metrics' rows.
  std::array<std::vector<std::uint32_t>, 2> orders_{row_order(anchor_.children, false),
                                                    row_order(anchor_.children, true)};
  std::uint64_t events_ = 0;
};

}  // namespace

Contents parse(ByteSpan file, Listener* listener) { return Reader{file, listener}.read(); }

Contents read(const std::filesystem::path& path, Listener* listener) {
  const MappedFile file{path};
  return naming_file(path, [&] { return parse(file.bytes(), listener); });
}

}  // namespace tracefold::cube
