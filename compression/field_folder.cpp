#include "compression/field_folder.hpp"

#include "compression/ramps.hpp"

namespace tracefold {

std::int64_t FieldFolder::index_of_peer(std::int64_t peer, std::size_t& memory) {
  constexpr std::size_t kPeerMemory = 200;
  return peer_indices_.find_or_add(zigzag(peer), [&] {
    memory += kPeerMemory;
    table_.push_back(peer);
    return static_cast<std::int64_t>(table_.size() - 1);
  });
}

Column FieldFolder::finish() {
  Column column{std::move(table_), 1, differences_.finish(Ending::Endless)};
  if (role_ == FieldRole::Plain) fold_ramps(column, count_ - 1);
  column.scale = factor_out(column.pattern);
  return column;
}

}  // namespace tracefold
