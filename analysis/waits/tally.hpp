// The containers that the analysis touches for every call.
#pragma once

#include <span>
#include <vector>

#include "analysis/waits/wait.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold::waits {

using WideKey = std::pair<std::uint64_t, std::uint64_t>;

constexpr std::uint64_t joined_key(std::uint32_t high, std::uint32_t low) {
  return std::uint64_t{high} << 32U | low;
}

/// Rows by key, which are listed in the order in which they first came up.
template <class Key, class Row>
class Tally {
 public:
  Row& at(const Key& key, const Row& blank) {
    return rows_[places_.find_or_add(key, [&] {
      rows_.push_back(blank);
      return static_cast<std::uint32_t>(rows_.size() - 1);
    })];
  }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

 private:
  FlatMap<Key, std::uint32_t> places_;
  std::vector<Row> rows_;
};

/// Numbered objects that are used again as they were left, so that their vectors keep their memory.
template <class Item>
class Pool {
 public:
  std::uint32_t take() {
    if (free_.empty()) {
      items_.emplace_back();
      return static_cast<std::uint32_t>(items_.size() - 1);
    }
    const std::uint32_t number = free_.back();
    free_.pop_back();
    return number;
  }
  void give_back(std::uint32_t number) { free_.push_back(number); }
  Item& operator[](std::uint32_t number) { return items_[number]; }

 private:
  std::vector<Item> items_;
  std::vector<std::uint32_t> free_;
};

/// Sums time by call path, and is emptied in time proportional to the paths that it holds.
class ShareSum {
 public:
  void add(PathId path, Instant time) {
    if (time <= 0) return;
    if (path >= times_.size()) [[unlikely]] {
      grow(std::size_t{path} + 1);
    }
    if (times_[path] == 0) touched_[touched_count_++] = path;
    times_[path] += time;
  }
  /// Their times must be positive, and their paths below `paths`.
  void add_all(std::span<const Share> shares, std::size_t paths) {
    if (paths > times_.size()) grow(paths);
    Instant* const times = times_.data();
    PathId* const touched = touched_.data();
    std::size_t count = touched_count_;
    for (const Share& share : shares) {
      touched[count] = share.path;
      count += times[share.path] == 0 ? 1 : 0;
      times[share.path] += share.time;
    }
    touched_count_ = count;
  }
  [[nodiscard]] Instant of(PathId path) const { return path < times_.size() ? times_[path] : 0; }

  /// Appends the sums, and forgets them.
  void move_to(std::vector<Share>& shares) {
    for (const PathId path : touched()) shares.push_back({path, std::exchange(times_[path], 0)});
    touched_count_ = 0;
  }
  void clear() {
    for (const PathId path : touched()) times_[path] = 0;
    touched_count_ = 0;
  }

 private:
  [[nodiscard]] std::span<const PathId> touched() const { return {touched_.data(), touched_count_}; }
  [[gnu::noinline]] void grow(std::size_t paths) {
    times_.resize(2 * paths);
    touched_.resize(2 * paths + 1);
  }

  std::vector<Instant> times_;
  std::vector<PathId> touched_;
  std::size_t touched_count_ = 0;
};

}  // namespace tracefold::waits
