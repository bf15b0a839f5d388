#include <algorithm>

#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/trace_codec.hpp"

namespace tracefold::tfold {
namespace {

std::uint32_t checked(std::int64_t value, std::size_t limit, const char* what) {
  if (static_cast<std::size_t>(value) >= limit) throw Error{std::string{what} + " is out of range"};
  return static_cast<std::uint32_t>(value);
}

std::size_t positive_count(ByteReader& in) {
  const std::size_t count = in.count();
  if (count == 0) throw Error{"a list that needs an entry is empty"};
  return count;
}

/// `ago` is 0 for something new, which `read` then gives.
template <class Item, class Read>
const Item& resolve(std::vector<Item>& seen, std::uint64_t ago, Read read) {
  if (ago > seen.size()) throw Error{"a reference is out of range"};
  return ago == 0 ? seen.emplace_back(read()) : seen[seen.size() - ago];
}

class TraceDecoder {
 public:
  TraceDecoder(const TraceBytes& bytes, const Definitions& definitions)
      : definitions_{definitions},
        graph_{bytes.graph},
        shapes_{bytes.shapes},
        values_{bytes.values},
        histograms_{bytes.histograms} {}

  FoldedTrace decode() {
    trace_.longest_duration = histograms_.number();
    trace_.nodes.resize(positive_count(graph_));
    for (std::uint32_t id = 1; id < trace_.nodes.size(); ++id) {
      FlowNode& node = trace_.nodes[id];
      node.parent = id - 1 - graph_.index(id, "a node's parent");
      node.region = graph_.index(definitions_.regions.size(), "a region");
      node.site = get_site(trace_.nodes[id - 1].site);
      node.twin = graph_.index(kNone, "a twin");
    }
    for (std::uint32_t id = 0; id < trace_.nodes.size(); ++id) get_node(id);
    if (!graph_.at_end() || !shapes_.at_end() || !values_.at_end() || !histograms_.at_end()) {
      throw Error{"a section holds more than its trace"};
    }
    return std::move(trace_);
  }

 private:
  SiteId get_site(SiteId base) {
    return checked(wrapping_add(base, graph_.signed_number()), definitions_.sites.size(), "a call site");
  }

  void get_node(std::uint32_t id) {
    FlowNode& node = trace_.nodes[id];
    for (std::uint64_t& bytes : node.traffic.bytes) bytes = values_.number();
    node.counters.resize(definitions_.counters.size());
    for (std::uint64_t& total : node.counters) total = histograms_.number();
    node.steps.resize(positive_count(graph_));
    std::uint32_t callee = id;
    for (std::uint32_t index = 0; index < node.steps.size(); ++index) {
      Step& step = node.steps[index];
      if (index > 0) step.kind = static_cast<EventKind>(graph_.index(kEventKinds, "a step's kind"));
      if (step.kind == EventKind::Leave) throw Error{"a step's kind is out of range"};
      if (index > 0 && step.kind == EventKind::Enter) {
        step.callee = callee =
            checked(wrapping_add(callee, graph_.signed_number()), trace_.nodes.size(), "a callee");
        if (trace_.nodes[callee].parent != id) throw Error{"a callee belongs to another caller"};
        step.site = get_site(trace_.nodes[callee].site);
        step.twin = graph_.index(kNone, "a twin");
      }
      get_edges(step, index, node.steps.size());
      get_fields(step);
    }
  }

  void get_edges(Step& step, std::uint32_t index, std::size_t steps) {
    step.edges.resize(positive_count(graph_));
    for (Edge& edge : step.edges) {
      const std::uint64_t code = graph_.number();
      edge.target =
          code == 0 ? Edge::kReturn : checked(wrapping_add(index, unzigzag(code - 1)), steps, "an edge");
      edge.timing.resize(positive_count(histograms_));
      for (Shared<Histogram>& timing : edge.timing) timing = {get_ranks(histograms_), get_histogram()};
    }
    step.branch = get_columns();
    for (const Shared<Column>& variant : step.branch) {
      for (const std::int64_t edge : variant.value.table) checked(edge, step.edges.size(), "a branch");
    }
  }

  void get_fields(Step& step) {
    step.fields.resize(schema_of(step.kind).fields.size());
    for (Field& field : step.fields) {
      const std::uint32_t forms = graph_.index(1U << kPeerForms, "a field's form");
      if (forms == 0) throw Error{"a field has no values"};
      for (unsigned form = 0; form < kPeerForms; ++form) {
        if ((forms >> form & 1U) != 0) field.forms.push_back({static_cast<PeerForm>(form), get_columns()});
      }
    }
  }

  std::vector<Shared<Column>> get_columns() {
    std::vector<Shared<Column>> variants(positive_count(graph_));
    for (Shared<Column>& variant : variants) {
      if (const std::uint64_t set = graph_.number(); set > 0) {
        variant.locations = resolve(sets_, set - 1, [this] { return get_ranks(graph_); });
      }
      Column& column = variant.value;
      column.table.resize(positive_count(graph_));
      std::int64_t before = 0;
      for (std::int64_t& entry : column.table) entry = before = wrapping_add(before, graph_.signed_number());
      const std::uint64_t scale = graph_.number();
      if (scale == 0) continue;
      column.scale = static_cast<std::int64_t>(scale);
      const ByteSpan shape = resolve(shapes_seen_, graph_.number(), [this] { return shapes_.blob(); });
      const ByteSpan values = resolve(values_seen_, graph_.number(), [this] { return values_.blob(); });
      column.pattern = {{shape.begin(), shape.end()}, {values.begin(), values.end()}};
      check_pattern(column.pattern);
    }
    return variants;
  }

  Histogram get_histogram() {
    Histogram histogram;
    histogram.count = histograms_.number();
    histogram.min = histograms_.number();
    histogram.max = histogram.min + histograms_.number();
    if (histogram.count == 0 || histogram.max < histogram.min) throw Error{"a histogram is malformed"};
    const std::size_t locations = definitions_.locations.size();
    histogram.min_location = histogram.max_location = histograms_.index(locations, "a location");
    histogram.sum = histogram.count * histogram.min;
    const bool varies = histogram.min != histogram.max;
    if (varies) {
      histogram.max_location = histograms_.index(locations, "a location");
      histogram.sum += histograms_.number();
    }
    Nanoseconds mean = histogram.min;
    std::uint64_t unplaced = histogram.count;
    for (std::uint64_t left = std::min<std::uint64_t>(Histogram::kBins, histogram.count); left > 0; --left) {
      if (varies) mean += histograms_.number();
      if (mean < histogram.min || mean > histogram.max) throw Error{"a histogram is malformed"};
      histogram.bins.push_back({unplaced / left, mean});
      unplaced -= unplaced / left;
    }
    return histogram;
  }

  const Definitions& definitions_;
  ByteReader graph_;
  ByteReader shapes_;
  ByteReader values_;
  ByteReader histograms_;
  std::vector<RankList> sets_;
  std::vector<ByteSpan> shapes_seen_;
  std::vector<ByteSpan> values_seen_;
  FoldedTrace trace_;
};

}  // namespace

FoldedTrace decode_trace(const TraceBytes& bytes, const Definitions& definitions) {
  return TraceDecoder{bytes, definitions}.decode();
}

FoldedTrace unpack_trace(ByteSpan bytes, const Definitions& definitions) {
  ByteReader in{bytes};
  TraceBytes parts;
  for (Bytes* part : {&parts.graph, &parts.shapes, &parts.values, &parts.histograms}) {
    const ByteSpan blob = in.blob();
    part->assign(blob.begin(), blob.end());
  }
  return decode_trace(parts, definitions);
}

}  // namespace tracefold::tfold
