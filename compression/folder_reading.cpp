// How a saved graph comes back as a FoldedTrace. It may be from a journal, so nothing in it is trusted.
#include "compression/folder.hpp"

namespace tracefold {
namespace {

/// A list gets room for this many items before they have come.
constexpr std::uint32_t kMostTrusted = 16384;

void require(bool holds, const char* fault) {
  if (!holds) throw Error{fault};
}

/// Nodes and steps come in any order, and wait with their places as their twins.
template <class Item>
void put_in_place(std::vector<Item>& items) {
  if (!std::ranges::is_sorted(items, {}, &Item::twin)) std::ranges::sort(items, {}, &Item::twin);
  for (std::size_t place = 0; place < items.size(); ++place)
    require(std::exchange(items[place].twin, 0) == place, "a node or step is missing");
}

class StretchReader {
 public:
  explicit StretchReader(PieceReader& in) : in_{in} {}

  FoldedTrace read() {
    trace_.reopened = in_.index(kNone, "a count of calls");
    node_count_ = in_.index(kNone, "a count of nodes");
    trace_.nodes.reserve(std::min(node_count_, kMostTrusted));
    for (std::uint64_t left = in_.number(); left > 0; --left) read_step();
    require(trace_.nodes.size() == node_count_ && trace_.reopened < node_count_, "a node or step is missing");
    put_in_place(trace_.nodes);
    for (FlowNode& node : trace_.nodes) put_in_place(node.steps);
    check_graph();
    return std::move(trace_);
  }

 private:
  void read_node(std::uint32_t id) {
    const auto place = static_cast<std::uint32_t>(trace_.nodes.size());
    if (place != id) places_.find_or_add(id, [place] { return place; });
    FlowNode& node = trace_.nodes.emplace_back();
    node.twin = id;
    node.parent = in_.index(std::uint64_t{id} + 1, "a node's parent") - 1;
    node.region = in_.index(UINT64_MAX, "a region") - 1;
    require((node.parent == kNone) == (id == 0) && (node.region == kNone) == (id == 0),
            "the top node is misplaced");
    node.site = in_.index(kNone, "a call site");
    node.steps.reserve(std::min<std::uint64_t>(in_.number(), 32));
    for (std::uint64_t& bytes : node.traffic.bytes) bytes = in_.number();
    node.counters.resize(in_.index(kMaxValues + 1, "a count of counters"));
    for (std::uint64_t& counter : node.counters) counter = in_.number();
  }

  FlowNode& node_with(std::uint32_t id) {
    if (id < trace_.nodes.size() && trace_.nodes[id].twin == id) return trace_.nodes[id];
    const std::uint32_t* place = places_.find(id);
    require(place != nullptr, "a step comes before its node");
    return trace_.nodes[*place];
  }

  void read_step() {
    const std::uint32_t id = in_.index(node_count_, "a node");
    const std::uint32_t index = in_.index(kNone, "a step");
    if (index == 0) read_node(id);
    FlowNode& node = node_with(id);
    Step& step = node.steps.emplace_back();
    step.twin = index;
    if (index != 0) {
      step.kind = static_cast<EventKind>(in_.index(kEventKinds, "a step's kind"));
      step.site = in_.index(kNone, "a call site");
      step.callee = in_.index(node_count_, "a callee");
      require(step.kind != EventKind::Leave && (step.kind == EventKind::Enter) == (step.callee != 0),
              "a step's kind is out of range");
    }
    const std::uint32_t edges = in_.index(kNone, "a count of edges");
    step.edges.reserve(std::min(edges, kMostTrusted / 16));
    Column branch;
    branch.table.reserve(step.edges.capacity());
    while (step.edges.size() < edges) {
      branch.table.push_back(std::ssize(step.edges));
      read_edge(node, step.edges.emplace_back());
    }
    branch.pattern = ValueFolder::read(in_, Ending::Exact);
    const std::uint64_t visits = checked_visits(step, branch.pattern);
    step.branch = Variants<Column>::of(0, std::move(branch));
    step.fields.reserve(schema_of(step.kind).fields.size());
    for (const FieldSchema& field : schema_of(step.kind).fields) {
      step.fields.emplace_back().forms.push_back(
          {PeerForm::Offset, Variants<Column>::of(0, FieldFolder::read(in_, field.role, visits))});
    }
  }

  void read_edge(FlowNode& node, Edge& edge) {
    edge.target = in_.index(kNone, "an edge");
    Histogram deltas = OnlineHistogram::read(in_);
    std::uint64_t& events = trace_.members.front().events;
    require(deltas.count < kMostValues - events && deltas.sum <= INT64_MAX - trace_.length.whole,
            "a stretch is too long");
    events += deltas.count;
    node.exclusive += deltas.sum;
    trace_.length.whole += deltas.sum;
    if (deltas.count > 1) trace_.length.repeated += deltas.sum;
    if (edge.target == Edge::kReturn) node.visits += deltas.count;
    edge.timing = Variants<Histogram>::of(0, std::move(deltas));
  }

  static std::uint64_t count_of(const Edge& edge) { return edge.timing.values.front().count; }

  /// An edge is taken once more than it has events if it reopens a call, and likewise if it ends the stretch.
  std::uint64_t checked_visits(const Step& step, const Pattern& branch) {
    constexpr const char* kMismatch = "a step's branches do not match its edges";
    require(branch.empty() ? step.edges.size() == 1 : !step.edges.empty(), kMismatch);
    if (branch.empty())
      return count_of(step.edges.front()) + (step.edges.front().target == Edge::kReturn ? 1 : 0);
    const std::uint64_t visits = checked_length(branch);
    taken_.assign(step.edges.size(), 0);
    tally(branch, [this](std::int64_t edge, std::uint64_t times) {
      require(static_cast<std::uint64_t>(edge) < taken_.size(), kMismatch);
      taken_[static_cast<std::size_t>(edge)] += times;
    });
    for (std::size_t edge = 0; edge < taken_.size(); ++edge)
      require(taken_[edge] - count_of(step.edges[edge]) <= 1, kMismatch);
    return visits;
  }

  void check_links(std::uint32_t id) const {
    const FlowNode& node = trace_.nodes[id];
    for (const Step& step : node.steps) {
      const FlowNode& callee = trace_.nodes[step.callee];
      require(step.callee == 0 ||
                  (callee.parent == id && (callee.site == kUnknownSite || callee.site == step.site)),
              "a callee belongs to another caller");
      for (const Edge& edge : step.edges) require(edge.target < node.steps.size(), "an edge is out of range");
    }
  }

  /// Each step is left as often as it is reached, but for the one visit at either end of the stretch.
  void check_graph() {
    std::vector<std::uint64_t> entries(node_count_);
    for (std::uint32_t id = 0; id < node_count_; ++id) {
      check_links(id);
      const std::vector<Step>& steps = trace_.nodes[id].steps;
      taken_.assign(steps.size(), 0);
      for (const Step& step : steps) {
        for (const Edge& edge : step.edges) taken_[edge.target] += count_of(edge);
      }
      taken_.front() = entries[id];
      for (std::size_t index = 0; index < steps.size(); ++index) {
        std::uint64_t left = 0;
        for (const Edge& edge : steps[index].edges) left += count_of(edge);
        require(left + 1 - taken_[index] <= 2, "a step is not left as often as it is reached");
        entries[steps[index].callee] += taken_[index];
      }
    }
  }

  PieceReader& in_;
  FoldedTrace trace_{.members = {{0, 0}}, .is_stretch = true};
  std::uint32_t node_count_ = 0;
  FlatMap<std::uint64_t, std::uint32_t> places_;  ///< Of the nodes that came out of turn.
  std::vector<std::uint64_t> taken_;
};

}  // namespace

FoldedTrace Folder::read(PieceReader& in) { return StretchReader{in}.read(); }

}  // namespace tracefold
