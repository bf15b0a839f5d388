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
  return peer_indices_.find_or_add(zigzag(peer), [&] {
    memory += kPeerMemory;
    table_.push_back(peer);
    return static_cast<std::int64_t>(table_.size() - 1);
  });
}

std::size_t FieldFolder::save(PieceQueue& out) const {
  out.number(count_ + repeats_);
  if (role_ == FieldRole::Peer) out.number(table_.size());
  for (const std::int64_t value : table_) out.signed_number(value);
  return peer_indices_.size() * kPeerMemory + differences_.save(out, Ending::Endless, repeats_);
}

Column FieldFolder::read(PieceReader& in, FieldRole role, std::uint64_t visits) {
  const std::uint64_t count = in.number();
  Column column;
  for (std::uint64_t left = role == FieldRole::Peer ? in.number() : 1; left > 0; --left)
    column.table.push_back(in.signed_number());
  column.pattern = ValueFolder::read(in, Ending::Endless);
  if (column.table.empty() || count > visits || check_pattern(column.pattern) >= count)
    throw Error{"a field does not have a value for each visit"};
  if (role == FieldRole::Plain) fold_ramps(column, count - 1);
  column.scale = factor_out(column.pattern);
  return column;
}

}  // namespace tracefold
