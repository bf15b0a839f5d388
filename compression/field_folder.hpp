#pragma once

#include <cstdint>
#include <vector>

#include "compression/folded_trace.hpp"
#include "compression/value_folder.hpp"
#include "model/flat_map.hpp"

namespace tracefold {

/// Folds the values that one field takes at one step.
class FieldFolder {
 public:
  explicit FieldFolder(FieldRole role) : role_{role} {}

  /// Adds to `memory` what it newly takes.
  void add(std::int64_t value, std::size_t& memory) {
    if (role_ == FieldRole::Peer) {
      value = !table_.empty() && value == table_[static_cast<std::size_t>(last_)]
                  ? last_
                  : index_of_peer(value, memory);
    } else if (count_ == 0) [[unlikely]] {
      table_.push_back(value);
    }
    if (count_++ != 0) differences_.add(wrapping_sub(value, last_), memory);
    last_ = value;
  }

  [[nodiscard]] FieldRole role() const { return role_; }
  /// Peers are as they were given.
  Column finish();

 private:
  std::int64_t index_of_peer(std::int64_t peer, std::size_t& memory);

  FieldRole role_;
  std::uint64_t count_ = 0;
  std::int64_t last_ = 0;
  ValueFolder differences_;
  std::vector<std::int64_t> table_;
  FlatMap<std::uint64_t, std::int64_t> peer_indices_;
};

}  // namespace tracefold
