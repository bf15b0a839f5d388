#include "compression/field_cursor.hpp"

#include "compression/field_coding.hpp"

namespace tracefold {

std::vector<FieldCursor> open_fields(const Step& step, const Definitions& definitions,
                                     std::uint32_t location) {
  const std::uint32_t rank = definitions.locations[location].rank;
  const std::span<const FieldSchema> schema = schema_of(step.kind).fields;
  const auto column_of = [&](std::size_t field) -> const Column& {
    return value_at(step.fields[field].chosen().variants, location);
  };
  std::vector<FieldCursor> cursors;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const Column& column = column_of(i);
    std::vector<std::int64_t> peers;
    if (schema[i].role == FieldRole::Peer) {
      const Membership self = membership_of(definitions, rank, column_of(0).table.front());
      for (const std::int64_t code : column.table)
        peers.push_back(decode_peer(code, step.fields[i].chosen().form, self));
    }
    const std::int64_t first = peers.empty() ? column.table.front() : 0;
    cursors.emplace_back(schema[i].role, column, first, definitions.processes[rank].communicators,
                         std::move(peers));
  }
  return cursors;
}

}  // namespace tracefold
