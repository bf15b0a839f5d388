#include "runtime/symbols/line_table.hpp"

#include <dwarf.h>

#include <catch2/catch.hpp>

#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;
using namespace std::string_view_literals;

namespace {

template <class Number>
void put_fixed(ByteWriter& out, Number number) {
  out.raw(std::bit_cast<std::array<std::uint8_t, sizeof number>>(number));
}

/// Rows 2 bytes and 1 line apart, from line 11 of file 1; then one that is 3 lines back, in file 2.
void put_sequence(ByteWriter& out, std::uint64_t address, int rows) {
  constexpr std::uint8_t kNextRow = 13 + 2 * 14 + (1 + 5);
  out.raw(Bytes{0, 9, DW_LNE_set_address});
  put_fixed(out, address);
  out.raw(Bytes{DW_LNS_advance_line, 10, DW_LNS_set_column, 7, DW_LNS_copy});
  out.raw(Bytes(static_cast<std::size_t>(rows - 1), kNextRow));
  out.raw(Bytes{DW_LNS_advance_pc, 2, DW_LNS_advance_line, 0x7d, DW_LNS_set_file, 2, DW_LNS_copy});
  out.raw(Bytes{DW_LNS_advance_pc, 4, 0, 1, DW_LNE_end_sequence});
}

Bytes table_of_version(std::uint16_t version) {
  ByteWriter header;
  header.raw(Bytes{1, 1, 1, 0xfb, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1});
  if (version == 5) {
    header.raw(Bytes{1, DW_LNCT_path, DW_FORM_string, 2});
    header.raw(as_bytes("/build\0lib\0"sv));
    header.raw(Bytes{2, DW_LNCT_path, DW_FORM_string, DW_LNCT_directory_index, DW_FORM_udata, 3});
    header.raw(as_bytes("x.c\0\0x.c\0\0y.h\0\1"sv));
  } else {
    header.raw(as_bytes("lib\0\0x.c\0\0\0\0y.h\0\1\0\0\0"sv));
  }
  ByteWriter unit;
  put_fixed(unit, version);
  if (version == 5) unit.raw(Bytes{8, 0});
  put_fixed(unit, static_cast<std::uint32_t>(header.bytes().size()));
  unit.raw(header.bytes());
  put_sequence(unit, 5000, 300);
  put_sequence(unit, 0, 1000);  // Dropped by the linker.
  put_sequence(unit, 1000, 1);
  ByteWriter table;
  put_fixed(table, static_cast<std::uint32_t>(unit.bytes().size()));
  table.raw(unit.bytes());
  return table.take();
}

std::string place_of(LineTable& table, std::uint64_t address) {
  const std::optional<LineTable::Row> row = table.row_at(address);
  return row ? table.file_name(row->file) + ":" + std::to_string(row->line) : "";
}

}  // namespace

TEST_CASE("a line table gives each address the row before it in its own sequence") {
  const Bytes bytes = table_of_version(GENERATE(std::uint16_t{4}, std::uint16_t{5}));
  LineTable table{{bytes}, 0, "/build"};
  for (std::uint64_t offset = 0; offset < 600; ++offset)
    REQUIRE(place_of(table, 5000 + offset) == "/build/x.c:" + std::to_string(11 + offset / 2));
  CHECK(place_of(table, 5603) == "lib/y.h:307");
  CHECK(place_of(table, 1001) == "/build/x.c:11");
  for (const std::uint64_t outside : {10U, 999U, 1006U, 4999U, 5604U})
    CHECK(place_of(table, outside).empty());
}

TEST_CASE("a damaged line table is refused or harmless") {
  Random random{7};
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    Bytes bytes = table_of_version(round % 2 == 0 ? 4 : 5);
    bytes[random.below(90)] = static_cast<std::uint8_t>(random.any());
    try {
      LineTable table{{bytes}, 0, "/build"};
      place_of(table, 5000 + random.below(600));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 400);
}
