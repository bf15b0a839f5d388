#pragma once

#include <atomic>

#include "runtime/tick_scale.hpp"

namespace tracefold {

/// The operation that ends what a thread is doing, for its recorder to add if the thread does not get to it.
/// An OpenMP worker learns that a region is over only when the next one starts, and a POSIX thread can end
/// anywhere.
class Farewell {
 public:
  /// For the thread itself. `kind` is an operation with one field.
  void promise(EventKind kind, std::int64_t field) {
    field_.store(field, std::memory_order_relaxed);
    time_.store(0, std::memory_order_relaxed);
    kind_.store(kind, std::memory_order_release);
  }
  void withdraw() { kind_.store(EventKind::Enter, std::memory_order_relaxed); }

  /// From any thread.
  void set_time(Ticks time) { time_.store(time, std::memory_order_relaxed); }

  [[nodiscard]] bool is_promised() const { return is_operation(kind()); }
  /// If so, the thread is idle, and its next records will have a time that is past.
  [[nodiscard]] bool is_due() const { return is_promised() && time() != 0; }
  [[nodiscard]] EventKind kind() const { return kind_.load(std::memory_order_acquire); }
  [[nodiscard]] std::int64_t field() const { return field_.load(std::memory_order_relaxed); }
  /// 0 if it is not known.
  [[nodiscard]] Ticks time() const { return time_.load(std::memory_order_relaxed); }

 private:
  std::atomic<EventKind> kind_ = EventKind::Enter;
  std::atomic<std::int64_t> field_ = 0;
  std::atomic<Ticks> time_ = 0;
};

}  // namespace tracefold
