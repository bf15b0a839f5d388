#include "compression/field_folder.hpp"

#include "compression/field_coding.hpp"

namespace tracefold {

std::int64_t FieldFolder::index_of_peer(std::int64_t peer) {
  return peer_indices_.find_or_add(zigzag(peer), [&] {
    table_.push_back(peer);
    return static_cast<std::int64_t>(table_.size() - 1);
  });
}

Field FieldFolder::finish(std::uint32_t location, Membership self) {
  Column column{table_, 1, differences_.finish(Ending::Endless)};
  column.scale = factor_out(column.pattern);
  Field field;
  const std::size_t forms = role_ == FieldRole::Peer ? kPeerForms : 1;
  for (std::size_t index = 0; index < forms; ++index) {
    const auto form = static_cast<PeerForm>(index);
    for (std::size_t i = 0; role_ == FieldRole::Peer && i < table_.size(); ++i) {
      column.table[i] = encode_peer(table_[i], form, self);
    }
    field.forms.push_back({form, {{RankList::range(location, 1), column}}});
  }
  return field;
}

}  // namespace tracefold
