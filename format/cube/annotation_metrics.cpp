#include "format/cube/annotation_metrics.hpp"

#include <algorithm>

namespace tracefold::cube {
namespace {

/// Each takes a row over all threads, and a parameter may have another value on every rank.
constexpr std::size_t kMostParameterMetrics = 32;

}  // namespace

void AnnotationMetrics::put(ByteWriter& out, const Annotations& thread, std::span<const PathId> paths) {
  Annotations translated;
  translated.add(thread, paths);
  translated.put(out);
}

void AnnotationMetrics::add(ByteSpan message, const Definitions& definitions, std::size_t paths) {
  for (ByteReader in{message}; !in.at_end(); ++next_location_) {
    const Annotations thread = Annotations::get(in, paths);
    const std::uint32_t rank = definitions.locations.at(next_location_).rank;
    table_.add(thread, definitions, rank);
    AnnotationTable own;
    own.add(thread, definitions, rank);
    for (const auto& [key, totals] : own.readings)
      sums_[{key.name, key.detail}].push_back({key.path, next_location_, totals.sum});
    for (const auto& [key, totals] : own.parameters) {
      if (totals.time > 0)
        times_[{key.name, key.detail}].push_back({key.path, next_location_, to_seconds(totals.time)});
    }
  }
}

std::vector<std::vector<Value>> AnnotationMetrics::append_to(std::vector<Metric>& metrics) {
  std::set<std::string> taken;
  for (const Metric& metric : metrics) taken.insert(metric.name);
  std::vector<std::vector<Value>> columns;
  const auto append = [&](const std::string& title, const char* unit, std::vector<Value>& values) {
    std::string name = title;
    while (name.empty() || !taken.insert(name).second) name += '_';
    metrics.push_back({name, title, "DOUBLE", unit, false});
    columns.push_back(std::move(values));
  };
  for (auto& [counter, values] : sums_) append(counter.first, counter.second.c_str(), values);

  std::vector<std::pair<double, Columns::value_type*>> longest;
  for (Columns::value_type& column : times_) {
    longest.emplace_back(0, &column);
    for (const Value& value : column.second) longest.back().first += value.value;
  }
  std::ranges::stable_sort(longest, std::greater{}, [](const auto& entry) { return entry.first; });
  longest.resize(std::min(longest.size(), kMostParameterMetrics));
  for (const auto& [time, column] : longest)
    append(column->first.first + "=" + column->first.second, "sec", column->second);
  return columns;
}

}  // namespace tracefold::cube
