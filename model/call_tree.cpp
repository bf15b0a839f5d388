#include "model/call_tree.hpp"

namespace tracefold {

std::vector<PathId> CallTree::add_all(const CallTree& other, std::span<const RegionId> regions) {
  std::vector<PathId> ids(other.size(), kTop);
  for (PathId id = 1; id < other.size(); ++id) {
    const Path& path = other[id];
    ids[id] = child(ids[path.parent], regions.empty() ? path.region : regions[path.region]);
  }
  return ids;
}

std::vector<std::vector<PathId>> CallTree::children() const {
  std::vector<std::vector<PathId>> lists(size());
  for (PathId id = 1; id < size(); ++id) lists[paths_[id].parent].push_back(id);
  return lists;
}

std::vector<CallTree::Visit> CallTree::preorder() const {
  const auto lists = children();
  std::vector<Visit> order;
  std::vector<Visit> pending;
  const auto schedule = [&](PathId parent, std::uint32_t depth) {
    for (auto next = lists[parent].rbegin(); next != lists[parent].rend(); ++next)
      pending.push_back({*next, depth});
  };
  for (schedule(kTop, 0); !pending.empty();) {
    order.push_back(pending.back());
    pending.pop_back();
    schedule(order.back().path, order.back().depth + 1);
  }
  return order;
}

}  // namespace tracefold
