#pragma once

#include <map>

#include "model/support/flat_map.hpp"
#include "runtime/record.hpp"
#include "runtime/symbols/modules.hpp"

namespace tracefold {

/// Hooks that fired although their function is not recorded, by their records' headers.
struct NeedlessHooks {
  FlatMap<Word, bool> headers;
  std::size_t records = 0;
};

/// Which functions one thread leaves out, and which of their hooks still fire.
class DroppedCode {
 public:
  /// Whether this is the first that the thread hears of a function. `header` is that of its enter records.
  bool meet(Word header) {
    if (by_start_.find(payload_of(header)) != nullptr) return false;
    by_start_.find_or_add(payload_of(header), [&] { return &functions_[payload_of(header)]; });
    return true;
  }
  /// One that it has met.
  void drop(Word header) { functions_[payload_of(header)] = true; }
  /// From now on, addresses in this module mean other functions.
  void retire(const Module& unloaded) {
    functions_.erase(functions_.lower_bound(unloaded.start), functions_.lower_bound(unloaded.end));
    by_start_.erase_keys_if([&unloaded](Word start) { return unloaded.contains(start); });
    needless_ = {};
  }

  void forget_functions() {
    functions_.clear();
    by_start_ = {};
  }

  bool has(Word header) {
    const bool* const* is_dropped = by_start_.find(payload_of(header));
    return is_dropped != nullptr && **is_dropped;
  }
  /// Whether the record's hook lies in a dropped function. A function reaches as far as the next that is
  /// known, which is wrong for code that the compiler has set apart as cold. So ask only about a leave that
  /// its frame does not explain.
  [[nodiscard]] bool holds(Word header) const {
    const auto after = functions_.upper_bound(payload_of(header));
    return after != functions_.begin() && std::prev(after)->second;
  }

  void note_needless(Word header) {
    needless_.headers.find_or_add(header, [] { return true; });
    ++needless_.records;
    ++record_count_;
  }
  NeedlessHooks take_needless() { return std::exchange(needless_, {}); }
  [[nodiscard]] std::uint64_t record_count() const { return record_count_; }

 private:
  std::map<Word, bool> functions_;  ///< By address: whether it is dropped.
  FlatMap<Word, const bool*> by_start_;
  NeedlessHooks needless_;
  std::uint64_t record_count_ = 0;
};

}  // namespace tracefold
