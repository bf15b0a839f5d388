#pragma once

#include <cstdint>
#include <vector>

#include "compression/folded_trace.hpp"
#include "compression/value_folder.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {

/// Folds the values that one field takes at one step.
class FieldFolder {
 public:
  explicit FieldFolder(FieldRole role) : role_{role} {}

  /// Adds to `memory` what it newly takes.
  void add(std::int64_t value, std::size_t& memory) {
    if (value == given_ && is_steady_) [[likely]] {
      ++repeats_;
    } else {
      add_change(value, memory);
    }
  }

  [[nodiscard]] FieldRole role() const { return role_; }
  /// Returns the memory that was counted.
  std::size_t save(PieceQueue& out) const;
  /// Peers are as they were given. The step has at most `visits`.
  static Column read(PieceReader& in, FieldRole role, std::uint64_t visits);

 private:
  static constexpr std::size_t kPeerMemory = 200;

  void add_change(std::int64_t value, std::size_t& memory);
  void add_repeats();
  std::int64_t index_of_peer(std::int64_t peer, std::size_t& memory);

  FieldRole role_;
  bool is_steady_ = false;  ///< Whether the latest difference was 0.
  std::int64_t given_ = 0;
  std::uint64_t repeats_ = 0;  ///< Of that difference, and not yet counted.
  std::uint64_t count_ = 0;
  std::int64_t last_ = 0;
  ValueFolder differences_;
  std::vector<std::int64_t> table_;
  FlatMap<std::uint64_t, std::int64_t> peer_indices_;
};

}  // namespace tracefold
