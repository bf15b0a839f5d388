#include "replay/machine/collective_costs.hpp"

#include <algorithm>

namespace tracefold::predict {
namespace {

enum class Way : std::uint8_t { One, Both };

class Algorithms {
 public:
  Algorithms(const Machine& machine, const CollectiveShape& shape)
      : machine_{machine}, shape_{shape}, ranks_{static_cast<double>(shape.ranks)} {}

  /// A binomial tree, or recursive doubling, with messages of one size.
  [[nodiscard]] double tree(Way way, double bytes) const {
    return doubling(way, [=](double /*reached*/) { return bytes; });
  }

  /// The same, where a message has a block for each rank that was reached; or its reverse, recursive halving.
  [[nodiscard]] double gathering(Way way, double block) const {
    return doubling(way, [=, this](double reached) { return block * std::min(reached, ranks_ - reached); });
  }

  /// A message for each partner, all under way at once.
  [[nodiscard]] double direct(Way way) const {
    const Link& link = link_of(machine_, shape_);
    const MessageCosts each = link.costs(shape_.block);
    const double busy = way == Way::Both ? each.send + each.receive : std::max(each.send, each.receive);
    return step(link, way, shape_.block) +
           static_cast<double>(shape_.partners - 1) * std::max(busy, each.gap);
  }

  /// A reduction or broadcast of large data, in which each rank takes care of a part.
  [[nodiscard]] double in_parts(Way one, Way other) const {
    return gathering(one, shape_.block / ranks_) + gathering(other, shape_.block / ranks_);
  }

 private:
  static double step(const Link& link, Way way, double bytes) {
    return way == Way::Both ? link.exchange_time(bytes) : link.costs(bytes).time;
  }

  [[nodiscard]] double doubling(Way way, const auto& bytes_at) const {
    double time = 0;
    for (std::int64_t reached = 1; reached < shape_.ranks; reached *= 2) {
      const bool is_near = machine_.within_node && reached < shape_.ranks / shape_.nodes;
      time += step(is_near ? *machine_.within_node : machine_.network, way,
                   bytes_at(static_cast<double>(reached)));
    }
    return time;
  }

  const Machine& machine_;
  const CollectiveShape& shape_;
  double ranks_;
};

}  // namespace

double CollectiveShape::volume() const {
  return block * static_cast<double>(has_block_for_each(pattern) ? partners : 1);
}

const Link& link_of(const Machine& machine, const CollectiveShape& shape) {
  return machine.within_node && shape.nodes == 1 ? *machine.within_node : machine.network;
}

double time_of_messages(const Machine& machine, const CollectiveShape& shape) {
  const Algorithms by{machine, shape};
  const double block = shape.block;
  // Two ranks gain nothing from halves, except on paper, where those may fit a cache or the eager limit.
  const auto whole_or_in_parts = [&](Way way) {
    const double whole = by.tree(way, block);
    return shape.ranks > 2 ? std::min(whole, by.in_parts(way, Way::Both)) : whole;
  };
  switch (shape.pattern) {
    case Pattern::Barrier: return by.tree(Way::Both, 0);
    case Pattern::Bcast:
    case Pattern::Reduce: return whole_or_in_parts(Way::One);
    case Pattern::Allreduce: return whole_or_in_parts(Way::Both);
    case Pattern::Scan: return by.tree(Way::One, block);
    case Pattern::Gather:
    case Pattern::Scatter: return by.gathering(Way::One, block);
    case Pattern::Allgather:
    case Pattern::ReduceScatter: return by.gathering(Way::Both, block);
    case Pattern::Alltoall: {
      const double bruck = by.tree(Way::Both, block * static_cast<double>(shape.ranks) / 2);
      return std::min(by.direct(Way::Both), bruck);
    }
    default: return by.direct(Way::Both);
  }
}

double collective_time(const Machine& machine, const CollectiveShape& shape) {
  // An extra below 0 was found with the machine's own network, and may be too much for a faster one.
  constexpr double kLeastShare = 0.25;
  const double messages = time_of_messages(machine, shape);
  const double extra = machine.collective_extras[static_cast<std::size_t>(shape.pattern)].at(shape.volume());
  return std::max(messages + extra, kLeastShare * messages);
}

}  // namespace tracefold::predict
