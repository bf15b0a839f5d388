#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace tracefold {

constexpr std::uint64_t mix_hash(std::uint64_t seed, std::uint64_t value) {
  const std::uint64_t product = (seed ^ value) * 0x9e3779b97f4a7c15ULL;
  return product ^ (product >> 29U);
}

struct WordHash {
  constexpr std::uint64_t operator()(std::uint64_t key) const { return mix_hash(0, key); }
  constexpr std::uint64_t operator()(const std::pair<std::uint64_t, std::uint64_t>& key) const {
    return mix_hash(key.first << 17U, key.second ^ key.first);
  }
};

/// Open-addressing map for per-event look-ups: unlike the standard maps, it allocates only to grow.
/// Inserting or erasing invalidates pointers to values.
template <class Key, class Value>
class FlatMap {
 public:
  Value* find(const Key& key) {
    if (slots_.empty()) return nullptr;
    Slot& slot = slots_[probe(key)];
    return slot.used ? &slot.value : nullptr;
  }

  /// The value under `key`, made by `make()` if there is none.
  template <class Make>
  Value& find_or_add(const Key& key, Make make) {
    if (Value* found = find(key)) [[likely]] {
      return *found;
    }
    return add(key, make());
  }

  void erase(const Key& key) {
    if (find(key) == nullptr) return;
    std::size_t hole = probe(key);
    // Later members of the cluster move up, so that no tombstones gather.
    for (std::size_t next = (hole + 1) & mask_; slots_[next].used; next = (next + 1) & mask_) {
      if (((next - home(slots_[next].key)) & mask_) >= ((next - hole) & mask_)) {
        slots_[hole] = std::move(slots_[next]);
        hole = next;
      }
    }
    slots_[hole] = Slot{};
    --size_;
  }

  template <class Predicate>
  void erase_keys_if(Predicate predicate) {
    std::vector<Key> doomed;
    for (const Slot& slot : slots_) {
      if (slot.used && predicate(slot.key)) doomed.push_back(slot.key);
    }
    for (const Key& key : doomed) erase(key);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Slot {
    Key key{};
    Value value{};
    bool used = false;
  };

  [[nodiscard]] std::size_t home(const Key& key) const { return (WordHash{}(key) >> 20U) & mask_; }

  [[nodiscard]] std::size_t probe(const Key& key) const {
    std::size_t at = home(key);
    while (slots_[at].used && slots_[at].key != key) at = (at + 1) & mask_;
    return at;
  }

  [[gnu::noinline]] Value& add(const Key& key, Value value) {
    if (2 * (size_ + 1) > slots_.size()) {
      auto old = std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 8 : 2 * slots_.size()));
      mask_ = slots_.size() - 1;
      for (Slot& slot : old) {
        if (slot.used) slots_[probe(slot.key)] = std::move(slot);
      }
    }
    ++size_;
    Slot& slot = slots_[probe(key)];
    slot = Slot{key, std::move(value), true};
    return slot.value;
  }

  std::vector<Slot> slots_;
  std::size_t mask_ = 0;
  std::size_t size_ = 0;
};

}  // namespace tracefold
