#include "compression/field_folder.hpp"

#include "compression/ramps.hpp"

namespace tracefold {

void FieldFolder::add_change(std::int64_t value, std::size_t& memory) {
  add_repeats();
  const bool is_same = std::exchange(given_, value) == value && count_ != 0;
  if (role_ == FieldRole::Peer) {
    value = is_same ? last_ : index_of_peer(value, memory);
  } else if (count_ == 0) {
    table_.push_back(value);
  }
  if (count_++ != 0) differences_.add(wrapping_sub(value, last_), memory);
  last_ = value;
  is_steady_ = is_same;
}

void FieldFolder::add_repeats() {
  differences_.repeat(repeats_);
  count_ += std::exchange(repeats_, 0);
}

std::int64_t FieldFolder::index_of_peer(std::int64_t peer, std::size_t& memory) {
  constexpr std::size_t kPeerMemory = 200;
  return peer_indices_.find_or_add(zigzag(peer), [&] {
    memory += kPeerMemory;
    table_.push_back(peer);
    return static_cast<std::int64_t>(table_.size() - 1);
  });
}

Column FieldFolder::finish() {
  add_repeats();
  Column column{std::move(table_), 1, differences_.finish(Ending::Endless)};
  if (role_ == FieldRole::Plain) fold_ramps(column, count_ - 1);
  column.scale = factor_out(column.pattern);
  return column;
}

}  // namespace tracefold
