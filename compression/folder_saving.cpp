// How a Folder's graph leaves memory, or is copied. Saving may be part of a drain, so it goes a step at a
// time, and leaves all slow work to the reading. docs/journal.md has the layout.
#include "compression/folder.hpp"

namespace tracefold {
namespace {

/// Work is measured by the memory that is counted for what is saved.
constexpr std::size_t kSlice = std::size_t{96} * 1024;
constexpr std::size_t kLeastWork = 256;

}  // namespace

void Folder::save_head(PieceQueue& out) const {
  for (const std::size_t number : {std::size_t{reopened_}, graph_.nodes.size(), graph_.steps.size()})
    out.number(number);
}

void Folder::retire_graph() {
  // The end is the way out of the top node, so that every step has an edge.
  take_edge(*current_, kLeaveKey);
  for (; callers_.size() > 1; callers_.pop_back()) take_edge(*callers_.back(), kLeaveKey);
  if (!saved_) saved_.emplace();
  save_head(*saved_);
  retired_ =
      Retired{std::move(graph_.nodes), std::move(graph_.steps), std::move(graph_.edges), graph_.memory};
  graph_ = {};
}

void Folder::save_node(PieceQueue& out, const LiveNode& node) {
  for (const std::uint32_t number : {node.parent + 1, node.region + 1, node.site, node.steps})
    out.number(number);
  for (const std::uint64_t bytes : node.traffic.bytes) out.number(bytes);
  out.number(node.counters.size());
  for (const std::uint64_t counter : node.counters) out.number(counter);
}

std::size_t Folder::save_step(PieceQueue& out, LiveStep& step, bool then_leaves) {
  if (step.latest_edge != nullptr) step.latest_edge->deltas.tally() = step.latest_tally;
  out.number(step.node);
  out.number(step.index);
  if (step.index == 0) {
    save_node(out, *step.owner);
  } else {
    for (const std::uint32_t number : {static_cast<std::uint32_t>(step.kind), step.site, step.callee})
      out.number(number);
  }
  const std::uint32_t edges = step.last_edge == nullptr ? 0 : step.last_edge->index + 1;
  std::optional<std::int64_t> way_out;
  if (then_leaves) {
    const LiveEdge* edge = step.first_edge;
    while (edge != nullptr && edge->key != kLeaveKey) edge = edge->next;
    way_out = edge == nullptr ? edges : edge->index;
  }
  const bool adds_edge = way_out == edges;
  std::size_t freed = kStepMemory + edges * (kEdgeMemory - sizeof(LiveEdge));
  out.number(edges + (adds_edge ? 1 : 0));
  for (const LiveEdge* edge = step.first_edge; edge != nullptr; edge = edge->next) {
    out.number(edge->target_index);
    freed += edge->deltas.save(out);
  }
  if (adds_edge) {
    out.number(Edge::kReturn);
    OnlineHistogram{}.save(out);
  }
  freed += step.branch.save(out, Ending::Exact, 0, way_out);
  for (const FieldFolder& field : step.fields) freed += kFieldMemory + field.save(out);
  return freed;
}

void Folder::save_next() {
  auto& [nodes, steps, edges, memory] = *retired_;
  if (steps.empty()) {
    for (std::size_t left = 8; left > 0 && !edges.empty(); --left, edges.pop_front())
      memory -= std::min(memory, sizeof(LiveEdge));
    if (edges.empty()) retired_.reset();
    return;
  }
  if (copy_ && copy_->steps_left > 0) {
    if (copy_->next_step == 0) copy_next_step();
    --copy_->next_step;
  }
  memory -= std::min(memory, save_step(*saved_, steps.front(), false));
  for (LiveEdge* edge = steps.front().first_edge; edge != nullptr; edge = edge->next) edge->deltas.discard();
  if (steps.front().index == 0) {
    memory -= std::min(memory, node_memory());
    nodes.pop_front();
  }
  steps.pop_front();
  if (steps.empty()) saved_->close_piece();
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

bool Folder::settle() {
  if (!has_spilled_ || !saved_) return true;
  if (saved_->has_piece()) {
    setup_.spill->append(saved_->next_block());
  } else {
    const std::size_t before = retired_ ? retired_->memory : 0;
    for (std::size_t least = 0;
         retired_ && !saved_->has_piece() && before - retired_->memory + least < kSlice; least += kLeastWork)
      save_next();
  }
  return !retired_ && !saved_->has_piece();
}

void Folder::start_copy(BlockSink& out) {
  if (current_ == nullptr || copy_ || retired_ || (saved_ && saved_->has_piece()))
    throw Error{"a folder cannot be copied while it is closed, spilling or being copied"};
  Copy& copy = copy_.emplace(out, graph_.steps.size());
  save_head(copy.pieces);
  era_ ^= kEraBit;
  current_->ends_copy = true;
  for (LiveStep* call : callers_) {
    if (call != nullptr) call->ends_copy = true;
  }
}

std::size_t Folder::copy_step(LiveStep& step) {
  if (std::exchange(step.era, era_ != 0) == (era_ != 0)) return 0;
  step.latest_key = kNoKey;
  return save_step(copy_->pieces, step, std::exchange(step.ends_copy, false));
}

/// A node's totals go with its entry.
void Folder::copy_around(LiveStep& step) {
  copy_step(*step.owner->entry);
  copy_step(step);
}

std::size_t Folder::copy_next_step() {
  const std::size_t work = copy_step((retired_ ? retired_->steps : graph_.steps)[copy_->next_step++]);
  if (--copy_->steps_left == 0) copy_->pieces.close_piece();
  return work;
}

bool Folder::continue_copy() {
  if (!copy_) return true;
  PieceQueue& pieces = copy_->pieces;
  if (pieces.has_piece()) {
    copy_->out->append(pieces.next_block());
  } else {
    for (std::size_t work = 0; work < kSlice && copy_->steps_left > 0 && !pieces.has_piece();)
      work += kLeastWork + copy_next_step();
  }
  if (copy_->steps_left == 0 && !pieces.has_piece()) copy_.reset();
  return !copy_;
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
  FoldedTrace trace = read(in);
  trace.is_stretch = false;
  return trace;
}

}  // namespace tracefold
