#pragma once

#include <map>

#include "model/flat_map.hpp"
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
  bool meet(Word header) { return functions_.try_emplace(payload_of(header), false).second; }
  void drop(Word header) { functions_[payload_of(header)] = has_any_ = true; }
  /// From now on, addresses in this module mean other functions.
  void retire(const Module& unloaded) {
    functions_.erase(functions_.lower_bound(unloaded.start), functions_.lower_bound(unloaded.end));
    needless_ = {};
  }

  void forget_functions() { functions_.clear(); }

  [[nodiscard]] bool has(Word header) const {
    if (!has_any_) return false;
    const auto found = functions_.find(payload_of(header));
    return found != functions_.end() && found->second;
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
  bool has_any_ = false;
  NeedlessHooks needless_;
  std::uint64_t record_count_ = 0;
};

}  // namespace tracefold
