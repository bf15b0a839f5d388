#include <map>
#include <string_view>

#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/trace_codec.hpp"

namespace tracefold::tfold {
namespace {

class TraceEncoder {
 public:
  TraceBytes encode(const FoldedTrace& trace) {
    histograms_.number(trace.longest_duration);
    graph_.number(trace.nodes.size());
    for (std::uint32_t id = 1; id < trace.nodes.size(); ++id) {
      const FlowNode& node = trace.nodes[id];
      graph_.number(id - 1 - node.parent);
      graph_.number(node.region);
      graph_.signed_number(std::int64_t{node.site} - trace.nodes[id - 1].site);
      graph_.number(node.twin);
    }
    for (std::uint32_t id = 0; id < trace.nodes.size(); ++id) put_node(trace, id);
    return {graph_.take(), shapes_.take(), values_.take(), histograms_.take()};
  }

 private:
  void put_node(const FoldedTrace& trace, std::uint32_t id) {
    const FlowNode& node = trace.nodes[id];
    for (const std::uint64_t bytes : node.traffic.bytes) values_.number(bytes);
    for (const std::uint64_t total : node.counters) histograms_.number(total);
    graph_.number(node.steps.size());
    std::uint32_t callee = id;
    for (std::uint32_t index = 0; index < node.steps.size(); ++index) {
      const Step& step = node.steps[index];
      if (index > 0) graph_.number(static_cast<std::uint64_t>(step.kind));
      if (index > 0 && step.kind == EventKind::Enter) {
        graph_.signed_number(std::int64_t{step.callee} - callee);
        graph_.signed_number(std::int64_t{step.site} - trace.nodes[step.callee].site);
        graph_.number(step.twin);
        callee = step.callee;
      }
      put_flow(step, index);
    }
  }

  void put_flow(const Step& step, std::uint32_t index) {
    graph_.number(step.edges.size());
    for (const Edge& edge : step.edges) {
      graph_.number(edge.target == Edge::kReturn ? 0 : 1 + zigzag(std::int64_t{edge.target} - index));
      histograms_.number(edge.timing.size());
      for (const Shared<Histogram>& timing : edge.timing) {
        put_ranks(histograms_, timing.locations);
        put_histogram(timing.value);
      }
    }
    put_columns(step.branch);
    for (const Field& field : step.fields) {
      std::uint64_t forms = 0;
      for (const Field::Form& form : field.forms) forms |= 1U << static_cast<unsigned>(form.form);
      graph_.number(forms);
      for (const Field::Form& form : field.forms) put_columns(form.variants);
    }
  }

  void put_columns(const std::vector<Shared<Column>>& variants) {
    graph_.number(variants.size());
    for (const auto& [locations, column] : variants) {
      if (locations.empty()) {
        graph_.number(0);
      } else if (put_reference(sets_, locations, 1)) {
        put_ranks(graph_, locations);
      }
      graph_.number(column.table.size());
      std::int64_t before = 0;
      for (const std::int64_t entry : column.table)
        graph_.signed_number(wrapping_sub(entry, std::exchange(before, entry)));
      graph_.number(column.pattern.empty() ? 0 : static_cast<std::uint64_t>(column.scale));
      if (column.pattern.empty()) continue;
      if (put_reference(shapes_seen_, as_text(column.pattern.shape), 0)) shapes_.blob(column.pattern.shape);
      if (put_reference(values_seen_, as_text(column.pattern.values), 0)) values_.blob(column.pattern.values);
    }
  }

  /// Writes `base` for something new, which the caller then spells out, or else `base` plus how many
  /// new things ago it was.
  template <class Key>
  bool put_reference(std::map<Key, std::size_t>& seen, const Key& key, std::uint64_t base) {
    const auto [entry, added] = seen.try_emplace(key, seen.size());
    graph_.number(base + (added ? 0 : seen.size() - entry->second));
    return added;
  }

  void put_histogram(const Histogram& histogram) {
    histograms_.number(histogram.count);
    histograms_.number(histogram.min);
    histograms_.number(histogram.max - histogram.min);
    histograms_.number(histogram.min_location);
    if (histogram.min == histogram.max) return;
    histograms_.number(histogram.max_location);
    histograms_.number(histogram.sum - histogram.count * histogram.min);
    Nanoseconds before = histogram.min;
    for (const Histogram::Bin& bin : histogram.bins)
      histograms_.number(bin.mean - std::exchange(before, bin.mean));
  }

  ByteWriter graph_;
  ByteWriter shapes_;
  ByteWriter values_;
  ByteWriter histograms_;
  std::map<RankList, std::size_t> sets_;
  std::map<std::string_view, std::size_t> shapes_seen_;
  std::map<std::string_view, std::size_t> values_seen_;
};

}  // namespace

TraceBytes encode_trace(const FoldedTrace& trace) { return TraceEncoder{}.encode(trace); }

Bytes pack(const FoldedTrace& trace) {
  const TraceBytes bytes = encode_trace(trace);
  ByteWriter out;
  for (const Bytes* part : {&bytes.graph, &bytes.shapes, &bytes.values, &bytes.histograms}) out.blob(*part);
  return out.take();
}

}  // namespace tracefold::tfold
