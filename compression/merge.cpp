#include "compression/merge.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "compression/timing_groups.hpp"

namespace tracefold {
namespace {

void merge_columns(Variants<Column>& columns, Variants<Column> higher) {
  // Where all are equal, as they mostly are, this spares the hashing.
  const bool are_few = columns.values.size() * higher.values.size() <= 4;
  const auto key_of = [are_few](const Column& column) { return are_few ? 0 : hash_of(column); };
  std::unordered_multimap<std::uint64_t, std::uint32_t> known;
  for (std::uint32_t i = 0; i < columns.values.size(); ++i) known.emplace(key_of(columns.values[i]), i);
  std::vector<std::uint32_t> renumbered;
  for (Column& column : higher.values) {
    const auto [first, last] = known.equal_range(key_of(column));
    const auto same =
        std::find_if(first, last, [&](const auto& entry) { return columns.values[entry.second] == column; });
    renumbered.push_back(same == last ? static_cast<std::uint32_t>(columns.values.size()) : same->second);
    if (same == last) columns.values.push_back(std::move(column));
  }
  columns.append(higher.runs, renumbered);
}

std::size_t variant_count(const Field::Form& form) { return form.columns.values.size(); }

void merge_field(Field& field, Field other) {
  std::vector<Field::Form> forms;
  for (Field::Form& mine : field.forms) {
    const auto theirs = std::ranges::find(other.forms, mine.form, &Field::Form::form);
    if (theirs == other.forms.end()) continue;
    merge_columns(mine.columns, std::move(theirs->columns));
    forms.push_back(std::move(mine));
  }
  // A form that is far behind would grow with the ranks. The first always stays, so that any two
  // traces have a form in common.
  const std::size_t fewest = variant_count(*std::ranges::min_element(forms, {}, variant_count));
  const auto hopeless = [fewest](const Field::Form& form) { return variant_count(form) > 2 * fewest + 8; };
  forms.erase(std::remove_if(forms.begin() + 1, forms.end(), hopeless), forms.end());
  field.forms = std::move(forms);
}

/// `step_ids` gives the merged index of each of the other node's steps.
void merge_step(Step& step, Step other, const std::vector<std::uint32_t>& step_ids, RunLength length) {
  std::unordered_map<std::uint32_t, std::size_t> by_target;
  for (std::size_t i = 0; i < step.edges.size(); ++i) by_target.emplace(step.edges[i].target, i);
  std::vector<std::int64_t> edge_ids;
  for (Edge& edge : other.edges) {
    const auto [entry, added] = by_target.try_emplace(step_ids[edge.target], step.edges.size());
    if (added) step.edges.push_back({entry->first, {}});
    merge_timing(step.edges[entry->second].timing, std::move(edge.timing), length);
    edge_ids.push_back(static_cast<std::int64_t>(entry->second));
  }
  for (Column& branch : other.branch.values) {
    for (std::int64_t& edge : branch.table) edge = edge_ids[static_cast<std::size_t>(edge)];
  }
  merge_columns(step.branch, std::move(other.branch));
  if (step.fields.empty()) {
    step.fields = std::move(other.fields);
  } else {
    for (std::size_t i = 0; i < step.fields.size(); ++i)
      merge_field(step.fields[i], std::move(other.fields[i]));
  }
}

void merge_node(FlowNode& node, FlowNode other, const std::vector<std::uint32_t>& node_ids,
                RunLength length) {
  node.visits += other.visits;
  node.exclusive += other.exclusive;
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
    merge_step(node.steps[step_ids[id]], std::move(other.steps[id]), step_ids, length);
  }
}

}  // namespace

void merge(FoldedTrace& trace, FoldedTrace higher) {
  if (trace.members.empty()) {
    trace = std::move(higher);
    return;
  }
  trace.members.insert(trace.members.end(), higher.members.begin(), higher.members.end());
  trace.length = {std::max(trace.length.whole, higher.length.whole),
                  std::max(trace.length.repeated, higher.length.repeated)};
  const auto key_of = [](const FlowNode& node) {
    return std::tuple{node.parent, node.region, node.site, node.twin};
  };
  std::map<std::tuple<std::uint32_t, RegionId, SiteId, std::uint32_t>, std::uint32_t> known;
  for (std::uint32_t id = 0; id < trace.nodes.size(); ++id) known.emplace(key_of(trace.nodes[id]), id);
  std::vector<std::uint32_t> node_ids;
  for (FlowNode& node : higher.nodes) {
    if (node.parent != kNone) node.parent = node_ids[node.parent];
    const auto [entry, added] =
        known.try_emplace(key_of(node), static_cast<std::uint32_t>(trace.nodes.size()));
    if (added) trace.nodes.push_back({node.parent, node.region, node.site, node.twin});
    node_ids.push_back(entry->second);
  }
  for (std::size_t id = 0; id < higher.nodes.size(); ++id) {
    merge_node(trace.nodes[node_ids[id]], std::move(higher.nodes[id]), node_ids, trace.length);
  }
}

void seal(FoldedTrace& trace, std::span<const Region> regions) {
  for (FlowNode& node : trace.nodes) {
    for (Step& step : node.steps) {
      for (Field& field : step.fields) {
        std::iter_swap(field.forms.begin(), std::ranges::min_element(field.forms, {}, variant_count));
        field.forms.resize(1);
      }
    }
  }
  if (trace.members.size() > 1) thin_timing_groups(trace, regions);
}

}  // namespace tracefold
