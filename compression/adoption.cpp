#include "compression/adoption.hpp"

#include "compression/field_coding.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {
namespace {

template <class Value>
void place_at(std::uint32_t location, Variants<Value>& variants) {
  variants.runs.front() = {location, location + 1, 0};
}

/// A trace may come from a journal, whose ids nobody has checked.
template <class Item>
Item look_up(const std::vector<Item>& items, std::size_t id) {
  if (id >= items.size()) throw Error{"a trace names a region, call site or counter that does not exist"};
  return items[id];
}

void add_peer_forms(Field& field, Membership self) {
  field.forms.resize(kPeerForms, Field::Form{field.chosen()});
  for (std::size_t index = 0; index < kPeerForms; ++index) {
    Field::Form& form = field.forms[index];
    form.form = static_cast<PeerForm>(index);
    for (std::int64_t& peer : form.columns.values.front().table) peer = encode_peer(peer, form.form, self);
  }
}

void adopt_step(Step& step, const LocationIds& ids, std::span<const Membership> memberships) {
  step.site = look_up(ids.sites, step.site);
  place_at(ids.location, step.branch);
  for (Edge& edge : step.edges) {
    place_at(ids.location, edge.timing);
    edge.timing.values.front().min_location = edge.timing.values.front().max_location = ids.location;
  }
  for (std::size_t i = 0; i < step.fields.size(); ++i) {
    place_at(ids.location, step.fields[i].forms.front().columns);
    if (schema_of(step.kind).fields[i].role != FieldRole::Peer) continue;
    // An operation with a peer names its communicator first.
    const auto comm = static_cast<std::size_t>(step.fields.front().chosen().columns.values.front().table[0]);
    add_peer_forms(step.fields[i], comm < memberships.size() ? memberships[comm] : Membership{});
  }
}

}  // namespace

void adopt(FoldedTrace& trace, const LocationIds& ids, std::span<const Membership> memberships,
           std::size_t counter_count) {
  trace.members.front().location = ids.location;
  FlatMap<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> node_twins;
  FlatMap<std::uint64_t, std::uint32_t> step_twins;
  const auto none = [] { return std::uint32_t{0}; };
  for (FlowNode& node : trace.nodes) {
    if (node.parent != kNone) node.region = look_up(ids.regions, node.region);
    node.site = look_up(ids.sites, node.site);
    node.twin = node_twins.find_or_add({std::uint64_t{node.parent} << 32U | node.region, node.site}, none)++;
    std::vector<std::uint64_t> kept(counter_count);
    for (std::size_t i = 0; i < ids.kept_counters.size(); ++i)
      kept[i] = look_up(node.counters, ids.kept_counters[i]);
    node.counters = std::move(kept);

    for (Step& step : node.steps) {
      adopt_step(step, ids, memberships);
      if (step.callee != 0 && node.steps.size() > 2)
        step.twin = step_twins.find_or_add(std::uint64_t{step.callee} << 32U | step.site, none)++;
    }
  }
}

}  // namespace tracefold
