#pragma once

#include <cstddef>
#include <iterator>
#include <vector>

namespace tracefold {

/// The most enters that a sink's `Lane` takes. A lane is a short-lived local that takes single events in
/// line, with its state in registers, and gives that back to its sink when it ends.
inline constexpr std::size_t kLaneEnters = 128;

/// A stack that a lane can work on through a bare pointer. It always holds its bottom item.
template <class Item>
class CallStack {
 public:
  explicit CallStack(const Item& bottom = {}) : items_{bottom} {}

  /// With room for a lane above it.
  Item* lend_top() {
    if (size_ + kLaneEnters > items_.size()) [[unlikely]] {
      items_.resize(size_ + kLaneEnters);
    }
    return &back();
  }
  void return_top(const Item* top) { size_ = static_cast<std::size_t>(top - items_.data()) + 1; }

  void push_back(const Item& item) {
    if (size_ == items_.size()) items_.emplace_back();
    items_[size_++] = item;
  }
  void pop_back() { --size_; }
  void shrink_to_fit() { items_ = std::vector<Item>(begin(), end()); }

  [[nodiscard]] std::size_t size() const { return size_; }
  Item& operator[](std::size_t depth) { return items_[depth]; }
  const Item& operator[](std::size_t depth) const { return items_[depth]; }
  Item& back() { return items_[size_ - 1]; }
  Item* begin() { return items_.data(); }
  Item* end() { return items_.data() + size_; }
  [[nodiscard]] const Item* begin() const { return items_.data(); }
  [[nodiscard]] const Item* end() const { return items_.data() + size_; }
  auto rbegin() { return std::reverse_iterator{end()}; }
  auto rend() { return std::reverse_iterator{begin()}; }

 private:
  std::vector<Item> items_;
  std::size_t size_ = 1;
};

/// Calls `take` with parts of `events` that each fit a lane.
template <class Events, class Take>
void for_each_lane(Events events, Take take) {
  while (!events.empty()) {
    const std::size_t size = events.size() < kLaneEnters ? events.size() : kLaneEnters;
    take(events.first(size));
    events = events.subspan(size);
  }
}

}  // namespace tracefold
