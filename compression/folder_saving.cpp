// How a Folder's graph leaves memory, and comes back as a FoldedTrace. Saving may be part of a drain, so it
// goes a node or a step at a time, and leaves all slow work to the reading.
#include "compression/folder.hpp"

namespace tracefold {
namespace {

template <class Number>
void read_into(PieceReader& in, Number& number) {
  number = static_cast<Number>(in.number());
}

void read_node(PieceReader& in, FlowNode& node) {
  read_into(in, node.parent);
  read_into(in, node.region);
  read_into(in, node.site);
  for (std::uint64_t& bytes : node.traffic.bytes) bytes = in.number();
  node.counters.resize(in.number());
  for (std::uint64_t& counter : node.counters) counter = in.number();
  node.steps.reserve(in.number());
}

void read_step(PieceReader& in, FoldedTrace& trace) {
  FlowNode& node = trace.nodes.at(in.number());
  Step& step = node.steps.emplace_back();
  read_into(in, step.kind);
  read_into(in, step.site);
  read_into(in, step.callee);
  Column branch{{}, 1, ValueFolder::read(in, Ending::Exact)};
  step.edges.resize(in.number());
  branch.table.reserve(step.edges.size());
  for (Edge& edge : step.edges) {
    branch.table.push_back(std::ssize(branch.table));
    read_into(in, edge.target);
    Histogram deltas = OnlineHistogram::read(in);
    trace.members.front().events += deltas.count;
    node.exclusive += deltas.sum;
    trace.length.whole += deltas.sum;
    if (deltas.count > 1) trace.length.repeated += deltas.sum;
    if (edge.target == Edge::kReturn) node.visits += deltas.count;
    edge.timing = Variants<Histogram>::of(0, std::move(deltas));
  }
  step.branch = Variants<Column>::of(0, std::move(branch));
  step.fields.reserve(schema_of(step.kind).fields.size());
  for (const FieldSchema& field : schema_of(step.kind).fields) {
    step.fields.emplace_back().forms.push_back(
        {PeerForm::Offset, Variants<Column>::of(0, FieldFolder::read(in, field.role))});
  }
}

}  // namespace

void Folder::retire_graph() {
  // The end is the way out of the top node, so that every step has an edge.
  take_edge(*current_, kLeaveKey);
  for (; callers_.size() > 1; callers_.pop_back()) take_edge(*callers_.back(), kLeaveKey);
  if (!saved_) saved_.emplace();
  for (const std::size_t number : {std::size_t{has_spilled_ ? 1U : 0U}, std::size_t{reopened_},
                                   graph_.nodes.size(), graph_.steps.size()})
    saved_->number(number);
  retired_ = Retired{std::move(graph_.nodes), std::move(graph_.steps), graph_.memory};
  graph_ = {};
}

void Folder::save_node(PieceQueue& out, const LiveNode& node) {
  for (const std::uint32_t number : {node.parent, node.region, node.site}) out.number(number);
  for (const std::uint64_t bytes : node.traffic.bytes) out.number(bytes);
  out.number(node.counters.size());
  for (const std::uint64_t counter : node.counters) out.number(counter);
  out.number(node.steps);
}

std::size_t Folder::save_step(PieceQueue& out, LiveStep& step) {
  for (const std::uint32_t number :
       {step.node, static_cast<std::uint32_t>(step.kind), step.site, step.callee})
    out.number(number);
  std::size_t freed = kStepMemory + memory_of(step.edges) + step.branch.save(out, Ending::Exact);
  out.number(step.edges.size());
  for (const LiveEdge& edge : step.edges) {
    out.number(edge.target_index);
    freed += edge.deltas.save(out);
  }
  for (FieldFolder& field : step.fields) freed += kFieldMemory + field.save(out);
  return freed;
}

void Folder::save_next() {
  auto& [nodes, steps, memory] = *retired_;
  if (!nodes.empty()) {
    save_node(*saved_, nodes.front());
    memory -= std::min(memory, node_memory());
    nodes.pop_front();
    return;
  }
  memory -= std::min(memory, save_step(*saved_, steps.front()));
  steps.pop_front();
  if (!steps.empty()) return;
  retired_.reset();
  saved_->close_piece();
}

void Folder::save_rest() {
  while (retired_ || (saved_ && has_spilled_ && saved_->has_piece())) {
    if (has_spilled_ && saved_->has_piece()) {
      setup_.spill->append(saved_->next_block());
    } else {
      save_next();
    }
  }
}

void Folder::close() {
  if (current_ == nullptr) return;
  if (callers_.size() > 1) throw Error{"a region is entered and never left"};
  save_rest();
  retire_graph();
  current_ = nullptr;
  save_rest();
}

FoldedTrace Folder::finish() {
  close();
  PieceReader in{*saved_};
  return read(in);
}

FoldedTrace Folder::read(PieceReader& in) {
  FoldedTrace trace{{{0, 0}}, in.number() != 0, static_cast<std::uint32_t>(in.number()), {}, {}};
  trace.nodes.resize(in.number());
  std::uint64_t steps = in.number();
  for (FlowNode& node : trace.nodes) read_node(in, node);
  for (; steps > 0; --steps) read_step(in, trace);
  return trace;
}

}  // namespace tracefold
