#include "compression/merge.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>

#include "model/flat_map.hpp"

namespace tracefold {
namespace {

/// Two histograms stay apart if sharing one would misplace this much of a location's run time.
constexpr double kImbalanceThatMatters = 0.005;
constexpr std::size_t kMostTimingVariants = 8;

std::uint64_t hash_of(const Column& column) {
  const std::hash<std::string_view> hash_text;
  std::uint64_t hash =
      mix_hash(hash_text(as_text(column.pattern.shape)), hash_text(as_text(column.pattern.values)));
  for (const std::int64_t entry : column.table) hash = mix_hash(hash, zigzag(entry));
  return hash;
}

void merge_variants(std::vector<Shared<Column>>& variants, std::vector<Shared<Column>> others) {
  std::unordered_multimap<std::uint64_t, std::size_t> known;
  for (std::size_t i = 0; i < variants.size(); ++i) known.emplace(hash_of(variants[i].value), i);
  for (Shared<Column>& other : others) {
    const auto [first, last] = known.equal_range(hash_of(other.value));
    const auto same = std::find_if(
        first, last, [&](const auto& entry) { return variants[entry.second].value == other.value; });
    if (same == last) {
      variants.push_back(std::move(other));
    } else {
      variants[same->second].locations = RankList::united(variants[same->second].locations, other.locations);
    }
  }
}

std::size_t variant_count(const Field::Form& form) { return form.variants.size(); }

void merge_field(Field& field, Field other) {
  std::vector<Field::Form> forms;
  for (Field::Form& mine : field.forms) {
    const auto theirs = std::ranges::find(other.forms, mine.form, &Field::Form::form);
    if (theirs == other.forms.end()) continue;
    merge_variants(mine.variants, std::move(theirs->variants));
    forms.push_back(std::move(mine));
  }
  // A form that is far behind would grow with the ranks. The first always stays, so that any two
  // traces have a form in common.
  const std::size_t fewest = variant_count(*std::ranges::min_element(forms, {}, variant_count));
  const auto hopeless = [fewest](const Field::Form& form) { return variant_count(form) > 2 * fewest + 8; };
  forms.erase(std::remove_if(forms.begin() + 1, forms.end(), hopeless), forms.end());
  field.forms = std::move(forms);
}

double visits_per_location(const Shared<Histogram>& timing) {
  return static_cast<double>(timing.value.count) / static_cast<double>(timing.locations.size());
}

void merge_timing(std::vector<Shared<Histogram>>& timing, const std::vector<Shared<Histogram>>& others,
                  Nanoseconds duration) {
  timing.insert(timing.end(), others.begin(), others.end());
  std::ranges::sort(timing, {}, [](const Shared<Histogram>& variant) { return variant.value.mean(); });
  const auto gap_after = [&timing](std::size_t i) {
    const double visits = std::max(visits_per_location(timing[i]), visits_per_location(timing[i + 1]));
    return (timing[i + 1].value.mean() - timing[i].value.mean()) * visits;
  };
  while (timing.size() > 1) {
    std::size_t closest = 0;
    for (std::size_t i = 1; i + 1 < timing.size(); ++i)
      closest = gap_after(i) < gap_after(closest) ? i : closest;
    const bool matters = gap_after(closest) > kImbalanceThatMatters * static_cast<double>(duration);
    if (matters && timing.size() <= kMostTimingVariants) return;
    timing[closest].locations = RankList::united(timing[closest].locations, timing[closest + 1].locations);
    timing[closest].value.merge(timing[closest + 1].value);
    timing.erase(timing.begin() + static_cast<std::ptrdiff_t>(closest) + 1);
  }
}

/// `step_ids` gives the merged index of each of the other node's steps.
void merge_step(Step& step, Step other, const std::vector<std::uint32_t>& step_ids, Nanoseconds duration) {
  std::unordered_map<std::uint32_t, std::size_t> by_target;
  for (std::size_t i = 0; i < step.edges.size(); ++i) by_target.emplace(step.edges[i].target, i);
  std::vector<std::int64_t> edge_ids;
  for (const Edge& edge : other.edges) {
    const auto [entry, added] = by_target.try_emplace(step_ids[edge.target], step.edges.size());
    if (added) step.edges.push_back({entry->first, {}});
    merge_timing(step.edges[entry->second].timing, edge.timing, duration);
    edge_ids.push_back(static_cast<std::int64_t>(entry->second));
  }
  for (Shared<Column>& variant : other.branch) {
    for (std::int64_t& edge : variant.value.table) edge = edge_ids[static_cast<std::size_t>(edge)];
  }
  merge_variants(step.branch, std::move(other.branch));
  if (step.fields.empty()) {
    step.fields = std::move(other.fields);
  } else {
    for (std::size_t i = 0; i < step.fields.size(); ++i)
      merge_field(step.fields[i], std::move(other.fields[i]));
  }
}

void merge_node(FlowNode& node, FlowNode other, const std::vector<std::uint32_t>& node_ids,
                Nanoseconds duration) {
  node.traffic.add(other.traffic);
  node.counters.resize(other.counters.size());
  for (std::size_t i = 0; i < other.counters.size(); ++i) node.counters[i] += other.counters[i];

  const auto key_of = [](const Step& step) {
    return std::tuple{step.kind, step.callee, step.site, step.twin};
  };
  std::map<std::tuple<EventKind, std::uint32_t, SiteId, std::uint32_t>, std::uint32_t> known;
  for (std::uint32_t id = 0; id < node.steps.size(); ++id) known.emplace(key_of(node.steps[id]), id);
  std::vector<std::uint32_t> step_ids;
  for (Step& step : other.steps) {
    step.callee = node_ids[step.callee];
    const auto [entry, added] =
        known.try_emplace(key_of(step), static_cast<std::uint32_t>(node.steps.size()));
    if (added) node.steps.push_back({step.kind, step.callee, step.site, step.twin, {}, {}, {}});
    step_ids.push_back(entry->second);
  }
  for (std::size_t id = 0; id < other.steps.size(); ++id) {
    merge_step(node.steps[step_ids[id]], std::move(other.steps[id]), step_ids, duration);
  }
}

template <class Value>
void make_largest_the_default(std::vector<Shared<Value>>& variants) {
  const auto largest = std::ranges::max_element(variants, {}, [](const Shared<Value>& variant) {
    return std::pair{variant.locations.runs().size(), variant.locations.size()};
  });
  std::rotate(largest, largest + 1, variants.end());
  variants.back().locations = {};
}

}  // namespace

void merge(FoldedTrace& trace, FoldedTrace other) {
  trace.longest_duration = std::max(trace.longest_duration, other.longest_duration);
  const auto key_of = [](const FlowNode& node) {
    return std::tuple{node.parent, node.region, node.site, node.twin};
  };
  std::map<std::tuple<std::uint32_t, RegionId, SiteId, std::uint32_t>, std::uint32_t> known;
  for (std::uint32_t id = 0; id < trace.nodes.size(); ++id) known.emplace(key_of(trace.nodes[id]), id);
  std::vector<std::uint32_t> node_ids;
  for (FlowNode& node : other.nodes) {
    if (node.parent != kNone) node.parent = node_ids[node.parent];
    const auto [entry, added] =
        known.try_emplace(key_of(node), static_cast<std::uint32_t>(trace.nodes.size()));
    if (added) trace.nodes.push_back({node.parent, node.region, node.site, node.twin, {}, 0, 0, {}});
    node_ids.push_back(entry->second);
  }
  for (std::size_t id = 0; id < other.nodes.size(); ++id) {
    merge_node(trace.nodes[node_ids[id]], std::move(other.nodes[id]), node_ids, trace.longest_duration);
  }
}

void seal(FoldedTrace& trace) {
  for (FlowNode& node : trace.nodes) {
    for (Step& step : node.steps) {
      make_largest_the_default(step.branch);
      for (Edge& edge : step.edges) make_largest_the_default(edge.timing);
      for (Field& field : step.fields) {
        std::iter_swap(field.forms.begin(), std::ranges::min_element(field.forms, {}, variant_count));
        field.forms.resize(1);
        make_largest_the_default(field.forms.front().variants);
      }
    }
  }
}

}  // namespace tracefold
