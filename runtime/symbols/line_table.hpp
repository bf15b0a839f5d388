// One unit's DWARF line table. libdw would keep and sort every row, which for a large C++ program takes
// seconds and hundreds of megabytes; this runs through the rows once, and remembers a few to start again
// from.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/support/bytes.hpp"

namespace tracefold {

class LineTable {
 public:
  struct Sections {
    ByteSpan lines;
    ByteSpan strings;
    ByteSpan line_strings;
  };
  struct Row {
    std::uint64_t address = 0;
    std::uint32_t file = 1;
    std::uint32_t line = 1;
  };

  /// Knows nothing.
  LineTable() = default;
  /// Throws if the table is damaged. It must be in this machine's byte order, and outlive this.
  LineTable(const Sections& sections, std::uint64_t offset, std::string_view build_directory);

  /// The last row at or before an address in the same sequence.
  std::optional<Row> row_at(std::uint64_t address);
  /// With its directory, which may be relative. Empty if there is no such file.
  [[nodiscard]] std::string file_name(std::uint64_t file) const;

 private:
  struct Entry {
    std::string_view name;
    std::uint64_t directory = 0;
  };
  /// A row, and the instructions that follow it.
  struct Bookmark {
    Row row;
    ByteReader rest;
  };
  enum class Outcome { Row, EndOfSequence, EndOfTable };

  static std::vector<Entry> read_entries(ByteReader& in, const Sections& sections, std::size_t offset_bytes);
  void read_entries_before_version_5(ByteReader& in, std::string_view build_directory);
  Outcome run_to_next_row(ByteReader& in, Row& row) const;
  void place_bookmarks();

  std::uint8_t instruction_bytes_ = 1;
  std::int8_t line_base_ = 0;
  std::uint8_t line_range_ = 1;
  ByteSpan operand_counts_;  ///< Of the standard opcodes, from 1.
  std::vector<Entry> directories_;
  std::vector<Entry> files_;
  ByteSpan unread_program_;
  std::vector<Bookmark> bookmarks_;  ///< By address.
};

}  // namespace tracefold
