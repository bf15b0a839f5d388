#include "compression/expander.hpp"

namespace tracefold {

Expander::Expander(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location,
                   Times times)
    : trace_{trace},
      definitions_{definitions},
      location_{location},
      counts_{times == Times::Drawn ? flow_counts(trace, location) : FlowCounts{}},
      cursors_(trace.nodes.size()),
      events_left_{definitions.locations[location].events},
      time_{definitions.locations[location].begin} {
  current_ = cursor_at(0, 0);
}

Expander::StepCursor* Expander::cursor_at(std::uint32_t node, std::uint32_t step) {
  if (cursors_[node].empty()) cursors_[node].resize(trace_.nodes[node].steps.size());
  std::unique_ptr<StepCursor>& cursor = cursors_[node][step];
  if (cursor) return cursor.get();

  const Step& source = trace_.nodes[node].steps[step];
  const Column& branch = value_at(source.branch, location_);
  cursor = std::make_unique<StepCursor>(StepCursor{node, &source, PatternCursor{branch.pattern}, {}, {}});
  for (const std::int64_t entry : branch.table) {
    const auto index = static_cast<std::size_t>(entry);
    Exit& exit = cursor->exits.emplace_back();
    exit.target = source.edges[index].target;
    if (counts_.empty()) continue;
    exit.deltas = std::make_unique<DeltaSampler>(value_at(source.edges[index].timing, location_),
                                                 counts_[node][step][index]);
  }
  cursor->fields = open_fields(source, definitions_, location_);
  return cursor.get();
}

bool Expander::next(Event& event) {
  if (current_ == nullptr) return false;
  const auto pick = static_cast<std::size_t>(current_->branch.next());
  if (pick >= current_->exits.size()) throw Error{"a branch names an edge that does not exist"};
  Exit& exit = current_->exits[pick];
  const bool ends = exit.target == Edge::kReturn && callers_.empty();
  if (ends != (events_left_ == 0)) throw Error{"the loops do not give as many events as were recorded"};
  if (ends) {
    current_ = nullptr;
    return false;
  }
  --events_left_;
  if (exit.deltas) {
    fraction_ += exit.deltas->next();
    const auto whole = static_cast<Nanoseconds>(fraction_);
    time_ += whole;
    fraction_ -= static_cast<double>(whole);
  }
  event = {.time = time_, .data = values_.data()};

  if (exit.target == Edge::kReturn) {
    event.kind = EventKind::Leave;
    event.region = trace_.nodes[current_->node].region;
    current_ = callers_.back();
    callers_.pop_back();
    return true;
  }
  if (exit.cursor == nullptr) exit.cursor = cursor_at(current_->node, exit.target);
  current_ = exit.cursor;
  const Step& step = *current_->step;
  event.kind = step.kind;
  if (step.kind == EventKind::Enter) {
    event.region = trace_.nodes[step.callee].region;
    event.site = step.site;
    callers_.push_back(current_);
    current_ = cursor_at(step.callee, 0);
  } else {
    for (FieldCursor& field : current_->fields) {
      const std::int64_t value = field.next();
      values_[event.size++] = is_request(field.role()) ? requests_.decode(value, field.role()) : value;
    }
  }
  return true;
}

}  // namespace tracefold
