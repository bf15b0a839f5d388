#include "compression/merger.hpp"

#include "compression/limits.hpp"
#include "compression/merge.hpp"
#include "compression/transfer.hpp"

namespace tracefold {

void Merger::add(FoldedTrace trace) {
  if (trace.members.empty()) return;
  waiting_.push_back(std::move(trace));
  while (waiting_.size() > 1 &&
         2 * waiting_.back().members.size() > waiting_[waiting_.size() - 2].members.size())
    merge_last_two();
}

void Merger::merge_last_two() {
  FoldedTrace higher = std::move(waiting_.back());
  waiting_.pop_back();
  // The sums of time in a part have a limit.
  const auto members = static_cast<double>(waiting_.back().members.size() + higher.members.size());
  if (members * static_cast<double>(std::max(waiting_.back().length.whole, higher.length.whole)) >=
      static_cast<double>(limits::kSum))
    return set_aside_(std::exchange(waiting_.back(), std::move(higher)));
  merge(waiting_.back(), std::move(higher));
  if (memory_of(waiting_.back()) <= most_memory_) return;
  set_aside_(std::move(waiting_.back()));
  waiting_.pop_back();
}

FoldedTrace Merger::take() {
  while (waiting_.size() > 1) merge_last_two();
  return waiting_.empty() ? FoldedTrace{} : std::move(std::exchange(waiting_, {}).front());
}

}  // namespace tracefold
