// The clockwork of a simulation: what happens next, and who waits for what. Times are nanoseconds.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <queue>
#include <vector>

#include "model/event.hpp"

namespace tracefold::predict {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// Items by number. A number is used again once it is given back; references last until the next add().
template <class Item>
class Pool {
 public:
  std::uint32_t add(Item item) {
    if (free_.empty()) {
      items_.push_back(std::move(item));
      return static_cast<std::uint32_t>(items_.size() - 1);
    }
    const std::uint32_t id = free_.back();
    free_.pop_back();
    items_[id] = std::move(item);
    return id;
  }
  void give_back(std::uint32_t id) { free_.push_back(id); }
  Item& operator[](std::uint32_t id) { return items_[id]; }

 private:
  std::vector<Item> items_;
  std::vector<std::uint32_t> free_;
};

using TicketId = std::uint32_t;

/// Something that a thread will wait for.
struct Ticket {
  double done = kNever;   ///< Until that is known.
  double cost = 0;        ///< What the thread then still has to do itself.
  TicketId next = kNone;  ///< Of the same request.
  std::uint32_t waiter = kNone;
  std::uint32_t message = kNone;  ///< Of a send.
  std::uint32_t meeting = kNone;
  bool is_abandoned = false;
};

struct Happening {
  enum class Kind : std::uint8_t { Arrival, Request, Answer, Data, Wake };

  double time = 0;
  std::uint32_t subject = 0;  ///< A message, or for a Wake a thread.
  Kind kind = Kind::Wake;

  /// So that the earliest is on top of a queue, in an order that never varies.
  bool operator<(const Happening& other) const {
    return time != other.time   ? time > other.time
           : kind != other.kind ? kind > other.kind
                                : subject > other.subject;
  }
};

class Agenda {
 public:
  explicit Agenda(std::size_t threads) : wakes_(threads, kNever) {}

  Pool<Ticket> tickets;

  void complete(TicketId id, double done, double cost = 0) {
    Ticket& ticket = tickets[id];
    ticket.done = done;
    ticket.cost += cost;
    if (ticket.waiter != kNone) wake(ticket.waiter, done);
    if (ticket.is_abandoned) tickets.give_back(id);
  }

  void add(const Happening& happening) { queue_.push(happening); }
  /// Unless it will be woken sooner.
  void wake(std::uint32_t thread, double time) {
    if (time < wakes_[thread]) add({wakes_[thread] = time, thread});
  }

  /// Nothing once all threads have ended or are stuck.
  std::optional<Happening> next() {
    while (!queue_.empty()) {
      const Happening first = queue_.top();
      queue_.pop();
      if (first.kind == Happening::Kind::Wake) {
        if (wakes_[first.subject] != first.time) continue;
        wakes_[first.subject] = kNever;
      }
      now_ = first.time;
      return first;
    }
    return std::nullopt;
  }

  /// Moves on to `time`, unless something else comes first.
  bool reach(double time) {
    if (time <= now_) return true;
    if (!queue_.empty() && queue_.top().time <= time) return false;
    now_ = time;
    return true;
  }

 private:
  std::priority_queue<Happening> queue_;
  std::vector<double> wakes_;
  double now_ = 0;  ///< All that happens before this is known. A thread's own clock may be ahead of it.
};

}  // namespace tracefold::predict
