#include "format/cube/metric_rows.hpp"

#include <charconv>
#include <numeric>

#include "format/cube/layout.hpp"

namespace tracefold::cube {
namespace {

OrderedReader after_magic(const Members& members, const std::string& name, std::string_view magic) {
  const auto member = members.find(name);
  if (member == members.end()) throw Error{name + " is missing"};
  const std::string_view text = as_text(member->second);
  if (text.starts_with("ZCUBEX")) throw Error{name + " is compressed, which Tracefold does not read"};
  if (!text.starts_with(magic)) throw Error{name + " is damaged"};
  return OrderedReader{member->second.subspan(magic.size())};
}

std::vector<std::uint32_t> read_index(OrderedReader& in, std::size_t calls) {
  const std::uint64_t one = in.word(4);
  in.is_big_endian = one == 1U << 24U;
  if (one != 1 && !in.is_big_endian) throw Error{"the index has no byte order"};
  if (const std::uint64_t version = in.word(2); version != 0)
    throw Error{"the index needs a reader of its version " + std::to_string(version)};
  const std::uint8_t form = in.byte();
  if (form != kSparseIndex && form != kDenseIndex) throw Error{"the index is of an unknown form"};
  const std::uint64_t rows = form == kSparseIndex ? in.word(4) : calls;
  if (rows > calls) throw Error{"there are more rows than calls"};
  std::vector<std::uint32_t> positions(rows);
  std::iota(positions.begin(), positions.end(), 0);
  if (form == kDenseIndex) return positions;
  std::vector<bool> is_listed(calls);
  for (std::uint32_t& position : positions) {
    position = static_cast<std::uint32_t>(in.word(4));
    if (position >= calls) throw Error{"there is a row for a call that does not exist"};
    if (is_listed[position]) throw Error{"there are two rows for one call"};
    is_listed[position] = true;
  }
  return positions;
}

}  // namespace

MetricRows rows_of(const Members& members, unsigned metric, std::size_t calls, std::size_t locations) {
  const std::string index_name = std::to_string(metric) + ".index";
  const std::string data_name = std::to_string(metric) + ".data";
  if (!members.contains(index_name) && !members.contains(data_name)) return {};
  OrderedReader index = after_magic(members, index_name, kIndexMagic);
  MetricRows rows{read_index(index, calls), after_magic(members, data_name, kDataMagic)};
  rows.values.is_big_endian = index.is_big_endian;
  if (rows.values.remaining() != rows.positions.size() * locations * kValueBytes)
    throw Error{"the size of " + data_name + " does not fit its rows and the threads"};
  return rows;
}

void check_owners(const Members& members, const std::set<unsigned>& metrics) {
  for (const auto& [name, content] : members) {
    unsigned id = 0;
    const auto [rest, error] = std::from_chars(name.data(), name.data() + name.size(), id);
    if (error == std::errc{} && std::string_view{rest} == ".data" && !metrics.contains(id))
      throw Error{"the file is damaged (anchor.xml has no metric for " + name + ")"};
  }
}

}  // namespace tracefold::cube
