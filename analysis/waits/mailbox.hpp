#pragma once

#include "analysis/waits/letters.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// Pairs one rank's receives with the sends to it. MPI does that in order, for each sender, communicator and
/// tag, so such a channel has either sends or receives waiting.
class Mailbox {
 public:
  struct Item {
    Ticket ticket;
    Offer offer;
    std::uint32_t next = kNone;
  };

  static WideKey channel_of(std::uint32_t sender, CommId comm, std::int32_t tag) {
    return {joined_key(sender, comm), static_cast<std::uint32_t>(tag)};
  }

  /// The oldest send, or receive, that waits there. Null if there is none.
  const Item* first(const WideKey& channel, bool is_send) {
    const Queue* const queue = queues_.find(channel);
    return queue != nullptr && queue->has_sends == is_send ? &items_[queue->first] : nullptr;
  }

  void remove_first(const WideKey& channel) {
    Queue& queue = *queues_.find(channel);
    if (queue.has_sends) --sends_;
    items_.give_back(queue.first);
    queue.first = items_[queue.first].next;
    if (queue.first == kNone) queues_.erase(channel);
  }

  /// None of the other kind may wait there.
  void add(const WideKey& channel, bool is_send, const Ticket& ticket, const Offer& offer) {
    const std::uint32_t added = items_.take();
    items_[added] = {ticket, offer};
    Queue& queue = queues_.find_or_add(channel, [&] { return Queue{added, added, is_send}; });
    if (queue.last != added) items_[queue.last].next = added;
    queue.last = added;
    if (is_send) ++sends_;
  }

  [[nodiscard]] std::uint64_t waiting_sends() const { return sends_; }

 private:
  struct Queue {
    std::uint32_t first = kNone;
    std::uint32_t last = kNone;
    bool has_sends = false;
  };

  FlatMap<WideKey, Queue> queues_;
  Pool<Item> items_;
  std::uint64_t sends_ = 0;
};

}  // namespace tracefold::waits
