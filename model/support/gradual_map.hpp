#pragma once

#include <cstdint>

#include "model/support/flat_map.hpp"
#include "model/support/growing_array.hpp"

namespace tracefold {

/// A map that only grows, and never rehashes all at once: each new key splits two more buckets (linear
/// hashing). For tables that a drain can make large.
template <class Key, class Value, class Hash = WordHash>
class GradualMap {
 public:
  /// The value under `key`, made by `make()` if there is none.
  template <class Make>
  Value find_or_add(const Key& key, Make make) {
    for (std::uint32_t link = buckets_[bucket_of(key)]; link != 0; link = entries_[link - 1].next) {
      if (entries_[link - 1].key == key) [[likely]] {
        return entries_[link - 1].value;
      }
    }
    return add(key, make());
  }

 private:
  /// Links count from 1, and 0 ends a chain.
  struct Entry {
    Key key;
    Value value;
    std::uint32_t next;
  };

  [[nodiscard]] std::size_t bucket_of(const Key& key) const {
    const std::size_t bucket = (Hash{}(key) >> 20U) & mask_;
    return bucket & mask_ >> (bucket < buckets_.size() ? 0U : 1U);
  }

  void link_in(std::uint32_t link) {
    Entry& entry = entries_[link - 1];
    entry.next = std::exchange(buckets_[bucket_of(entry.key)], link);
  }

  void split() {
    if (buckets_.size() > mask_) mask_ = 2 * mask_ + 1;
    buckets_.push_back(0);
    for (std::uint32_t link = std::exchange(buckets_[(buckets_.size() - 1) & mask_ >> 1U], 0); link != 0;)
      link_in(std::exchange(link, entries_[link - 1].next));
  }

  [[gnu::noinline]] Value add(const Key& key, Value value) {
    split();
    split();
    entries_.push_back({key, value, 0});
    link_in(static_cast<std::uint32_t>(entries_.size()));
    return value;
  }

  GrowingArray<Entry> entries_;
  GrowingArray<std::uint32_t> buckets_{1};
  std::size_t mask_ = 0;
};

}  // namespace tracefold
