#include "compression/folded_trace.hpp"

#include "compression/limits.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {

std::uint64_t hash_of(const Column& column) {
  const std::hash<std::string_view> hash_text;
  std::uint64_t hash = mix_hash(hash_text(as_text(column.pattern.shape)), zigzag(column.scale)) + column.lag;
  hash = mix_hash(hash, hash_text(as_text(column.pattern.values)));
  for (const std::int64_t entry : column.table) hash = mix_hash(hash, zigzag(entry));
  return hash;
}

const FoldedTrace::Member& FoldedTrace::member(std::uint32_t location) const {
  const auto found = std::ranges::lower_bound(members, location, {}, &Member::location);
  if (found == members.end() || found->location != location) throw Error{"a thread is missing"};
  return *found;
}

std::uint64_t FoldedTrace::event_count() const {
  std::uint64_t total = 0;
  for (const Member& each : members) total = limits::add_all_events(total, each.events);
  return total;
}

}  // namespace tracefold
