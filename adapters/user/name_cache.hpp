#pragma once

#include <array>
#include <atomic>
#include <string>
#include <string_view>

#include "runtime/own_work.hpp"

namespace tracefold::user {

/// Finds what was stored under a name without a lock or a system call. It only grows, and needs no
/// constructor.
template <class Value, std::size_t kBuckets = 256>
class NameCache {
 public:
  [[nodiscard]] const Value* find(std::string_view name) const noexcept {
    for (const Entry* entry = buckets_[bucket_of(name)].load(std::memory_order_acquire); entry != nullptr;
         entry = entry->next) {
      if (entry->name == name) return &entry->value;
    }
    return nullptr;
  }

  /// Does nothing without the memory.
  void add(std::string_view name, Value value) noexcept {
    const SignalHold signals;
    const OwnWork own_work;
    try {
      std::atomic<const Entry*>& bucket = buckets_[bucket_of(name)];
      auto* const added = new Entry{std::string{name}, value, bucket.load()};
      while (!bucket.compare_exchange_weak(added->next, added)) {
      }
      ++size_;
    } catch (const std::bad_alloc&) {
      return;
    }
  }

  /// If so, a look-up goes through several entries.
  [[nodiscard]] bool is_crowded() const noexcept { return size_ > 8 * kBuckets; }

 private:
  struct Entry {
    std::string name;
    Value value;
    const Entry* next;
  };

  static std::size_t bucket_of(std::string_view name) {
    return std::hash<std::string_view>{}(name) % kBuckets;
  }

  std::array<std::atomic<const Entry*>, kBuckets> buckets_{};
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace tracefold::user
