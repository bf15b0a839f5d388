#include "format/tfold/statistics_codec.hpp"

#include <map>

#include "compression/flow_counts.hpp"
#include "format/tfold/histogram_codec.hpp"
#include "format/tfold/packet.hpp"
#include "format/tfold/series.hpp"

namespace tracefold::tfold {
namespace {

/// Operations take their time from the enter or leave beside them, so these hints predict the zeros.
std::uint64_t hint_for(const FlowNode& node, const Step& step, const Edge& edge) {
  const EventKind next = edge.target == Edge::kReturn ? EventKind::Leave : node.steps[edge.target].kind;
  return static_cast<std::uint64_t>(step.kind) << 8U | static_cast<std::uint64_t>(next);
}

/// The way out of the top node ends the trace, and is no event.
bool is_end(const FlowNode& node, const Edge& edge) {
  return node.parent == kNone && edge.target == Edge::kReturn;
}

void put_groups(NumberSink& out, SeriesHistory& history, const FoldedTrace& trace, const Edge& edge,
                StatisticsForm form) {
  // One member spares a look at every edge.
  const std::size_t count = trace.members.size() == 1 ? 1 : edge.timing.values.size();
  out.put(Slot::Groups, count - 1);
  if (count == 1) return;
  Values groups;
  std::vector<bool> known;
  for (const std::uint32_t group : trace.choices(edge.timing)) {
    groups.push_back(group == kNone ? -1 : std::int64_t{group});
    known.push_back(group != kNone || !form.is_counted_from_loops);
  }
  put_series(out, &history, groups, 0, known);
}

void put_totals(NumberSink& out, const FlowNode& node) {
  out.put_flag(node.traffic != Traffic{}, node.steps.back().fields.size());
  for (std::size_t kind = 0; node.traffic != Traffic{} && kind < Traffic::kKinds; ++kind) {
    const std::uint64_t bytes = node.traffic.bytes[kind];
    const bool is_multiple = node.visits > 0 && bytes % node.visits == 0;
    out.put(Slot::Total, is_multiple ? bytes / node.visits : bytes, kind);
    if (bytes != 0) out.put_flag(is_multiple, kMaxValues + 1);
  }
  for (std::size_t i = 0; i < node.counters.size(); ++i)
    out.put(Slot::Total, node.counters[i], Traffic::kKinds + i);
}

void get_totals(NumberSource& in, FlowNode& node, std::size_t counter_count) {
  const bool has_traffic = in.get_flag(node.steps.back().fields.size());
  for (std::size_t kind = 0; has_traffic && kind < Traffic::kKinds; ++kind) {
    std::uint64_t& bytes = node.traffic.bytes[kind] = in.get(Slot::Total, kind);
    if (bytes != 0 && in.get_flag(kMaxValues + 1))
      bytes = limits::add(0, bytes, node.visits, UINT64_MAX, "a sum of bytes");
  }
  for (std::size_t i = 0; i < counter_count; ++i)
    node.counters.push_back(in.get(Slot::Total, Traffic::kKinds + i));
}

/// What flow_counts() takes and goes through for one member.
std::size_t cost_of_counting(const FoldedTrace& trace, std::uint32_t location) {
  constexpr std::size_t kBytesOfStep = 64;
  std::size_t bytes = 0;
  for (const FlowNode& node : trace.nodes) {
    for (const Step& step : node.steps) {
      const Column& branch = step.branch.at(location);
      bytes += kBytesOfStep + (step.edges.size() + branch.table.size()) * sizeof(std::uint64_t) +
               branch.pattern.shape.size();
    }
  }
  return bytes;
}

/// Sets the count of each histogram and the events of each member, and strikes from each group those that
/// never take its edge.
void count_from_loops(FoldedTrace& trace, Allowance& allowance) {
  std::uint64_t all_events = 0;
  std::map<const Edge*, std::vector<bool>> takers;
  for (const std::vector<std::uint32_t>& alike : flow_classes(trace)) {
    allowance.spend(cost_of_counting(trace, trace.members[alike.front()].location));
    const FlowCounts counts = flow_counts(trace, trace.members[alike.front()].location);
    std::uint64_t events = 0;
    for_each_edge(trace, [&](const FlowNode& node, const Step& step, Edge& edge) {
      const std::uint64_t count =
          counts[static_cast<std::size_t>(&node - trace.nodes.data())][static_cast<std::size_t>(
              &step - node.steps.data())][static_cast<std::size_t>(&edge - step.edges.data())];
      if (count == 0 || is_end(node, edge)) return;
      events = limits::add_events(events, count);
      all_events = limits::add_all_events(all_events, count, alike.size());
      if (edge.timing.values.size() == 1) {
        edge.timing.values.front().count += count * alike.size();
        return;
      }
      std::vector<bool>& takes = takers.try_emplace(&edge, trace.members.size()).first->second;
      for (const std::uint32_t member : alike) {
        const std::uint32_t group = edge.timing.variant_at(trace.members[member].location);
        edge.timing.values[NumberSource::in_range(group, edge.timing.values.size(), "a group")].count +=
            count;
        takes[member] = true;
      }
    });
    for (const std::uint32_t member : alike) trace.members[member].events = events;
  }
  for_each_edge(trace, [&](const FlowNode& /*node*/, const Step& /*step*/, Edge& edge) {
    const auto takes = takers.find(&edge);
    if (takes == takers.end()) return;
    const std::vector<std::uint32_t> groups = trace.choices(edge.timing);
    edge.timing.runs.clear();
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (takes->second[i])
        edge.timing.append({trace.members[i].location, trace.members[i].location + 1, groups[i]});
    }
  });
}

void get_groups(NumberSource& in, SeriesHistory& history, const FoldedTrace& trace, Edge& edge) {
  const std::size_t most = std::min(trace.members.size(), limits::kHistogramsOfEdge);
  in.resize(edge.timing.values, 1 + in.get_index(Slot::Groups, most, "a count of groups"));
  if (edge.timing.values.size() == 1) return;
  const Values groups = get_series(in, &history, trace.members.size(), 0);
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i] == -1) continue;
    const std::uint32_t location = trace.members[i].location;
    edge.timing.append(
        {location, location + 1, NumberSource::in_range(groups[i], edge.timing.values.size(), "a group")});
  }
  in.allowance().spend(edge.timing.runs.size(), sizeof(Variants<Histogram>::Run));
}

/// Where both are stored, the edges' counts have to add up to the members' events.
void check_counts(const FoldedTrace& trace) {
  std::uint64_t on_edges = 0;
  for_each_edge(trace, [&](const FlowNode& /*node*/, const Step& /*step*/, const Edge& edge) {
    for (const Histogram& histogram : edge.timing.values)
      on_edges = limits::add_all_events(on_edges, histogram.count);
  });
  if (on_edges != trace.event_count())
    throw Error{"the statistics do not count as many events as were recorded"};
}

}  // namespace

bool can_be_counted_from_loops(const FoldedTrace& trace) {
  constexpr std::size_t kMostStepsCounted = std::size_t{1} << 21U;
  std::size_t steps = 0;
  for (const FlowNode& node : trace.nodes) steps += node.steps.size();
  return !trace.is_stretch && flow_classes(trace).size() * steps <= kMostStepsCounted;
}

void encode_statistics(NumberSink& out, const FoldedTrace& trace, StatisticsForm form) {
  SeriesHistory history;
  if (form.has_histograms) {
    for_each_edge(trace, [&](const FlowNode& /*node*/, const Step& /*step*/, const Edge& edge) {
      put_groups(out, history, trace, edge, form);
    });
  }
  HistogramCodec histograms{trace};
  for (const FlowNode& node : trace.nodes) {
    if (!form.has_histograms) out.put(Slot::Time, node.exclusive);
    for (const Step& step : form.has_histograms ? std::span{node.steps} : std::span<const Step>{}) {
      for (const Edge& edge : step.edges) {
        for (const Histogram& histogram : edge.timing.values) {
          if (!form.is_counted_from_loops) out.put(Slot::Count, histogram.count);
          histograms.put(out, histogram, hint_for(node, step, edge));
        }
      }
    }
    put_totals(out, node);
  }
}

void decode_statistics(ByteSpan bytes, StatisticsForm form, std::size_t counter_count, FoldedTrace& trace,
                       Allowance& allowance) {
  PacketReader in{bytes, allowance};
  SeriesHistory history;
  for_each_edge(trace, [&](const FlowNode& /*node*/, const Step& /*step*/, Edge& edge) {
    form.has_histograms ? get_groups(in, history, trace, edge) : in.resize(edge.timing.values, 1);
  });
  if (form.is_counted_from_loops) count_from_loops(trace, allowance);
  HistogramCodec histograms{trace};
  Nanoseconds all_time = 0;
  for (FlowNode& node : trace.nodes) {
    if (!form.has_histograms) node.exclusive = in.get(Slot::Time);
    for (Step& step : node.steps) {
      for (Edge& edge : step.edges) {
        for (Histogram& histogram : edge.timing.values) {
          if (!form.is_counted_from_loops) histogram.count = in.get(Slot::Count);
          if (form.has_histograms)
            histogram = histograms.get(in, histogram.count, hint_for(node, step, edge));
          node.exclusive = limits::add_time(node.exclusive, histogram.sum);
          if (edge.target == Edge::kReturn) node.visits += histogram.count;
        }
      }
    }
    all_time = limits::add_time(all_time, node.exclusive);
    get_totals(in, node, counter_count);
  }
  if (!form.is_counted_from_loops) check_counts(trace);
  in.finish();
}

}  // namespace tracefold::tfold
