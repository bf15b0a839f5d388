#include "runtime/symbols/line_table.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstring>

namespace tracefold {
namespace {

constexpr std::size_t kRowsPerBookmark = 128;

template <class Number>
Number fixed(ByteReader& in) {
  Number number = 0;
  std::memcpy(&number, in.raw(sizeof number).data(), sizeof number);
  return number;
}

std::uint64_t word(ByteReader& in, std::size_t bytes) {
  return bytes == sizeof(std::uint64_t) ? fixed<std::uint64_t>(in) : fixed<std::uint32_t>(in);
}

/// Wraps if it is negative.
std::uint64_t signed_number(ByteReader& in) {
  const std::size_t before = in.remaining();
  std::uint64_t value = 0;
  for (std::uint8_t byte = 0x80; byte >= 0x80;) {
    const std::size_t shift = 7 * (before - in.remaining());
    byte = fixed<std::uint8_t>(in);
    if (shift < 64) value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80 && byte >= 0x40 && shift + 7 < 64) value |= UINT64_MAX << (shift + 7);
  }
  return value;
}

std::string_view terminated_text(ByteReader& in) {
  const std::string_view rest = as_text(ByteReader{in}.raw(in.remaining()));
  const std::string_view text = as_text(in.raw(rest.find('\0')));
  in.raw(1);
  return text;
}

std::string_view text_at(ByteSpan section, std::uint64_t offset) {
  ByteReader in{section};
  in.raw(offset);
  return terminated_text(in);
}

}  // namespace

LineTable::LineTable(const Sections& sections, std::uint64_t offset, std::string_view build_directory) {
  ByteReader section{sections.lines};
  section.raw(offset);
  const std::uint64_t length = fixed<std::uint32_t>(section);
  const std::size_t offset_bytes = length == UINT32_MAX ? 8 : 4;
  ByteReader unit{section.raw(length == UINT32_MAX ? fixed<std::uint64_t>(section) : length)};
  const auto version = fixed<std::uint16_t>(unit);
  if (version < 2 || version > 5) throw Error{"a line table has an unknown version"};
  if (version == 5) unit.raw(2);  // The sizes of addresses and segments.
  ByteReader in{unit.raw(word(unit, offset_bytes))};
  instruction_bytes_ = fixed<std::uint8_t>(in);
  in.raw(version >= 4 ? 2 : 1);  // Operations per instruction, and whether rows are statements.
  line_base_ = fixed<std::int8_t>(in);
  line_range_ = fixed<std::uint8_t>(in);
  if (line_range_ == 0) throw Error{"a line table has no range"};
  operand_counts_ = in.raw(std::uint64_t{fixed<std::uint8_t>(in)} - 1);
  if (version == 5) {
    directories_ = read_entries(in, sections, offset_bytes);
    files_ = read_entries(in, sections, offset_bytes);
  } else {
    read_entries_before_version_5(in, build_directory);
  }
  unread_program_ = unit.raw(unit.remaining());
}

std::vector<LineTable::Entry> LineTable::read_entries(ByteReader& in, const Sections& sections,
                                                      std::size_t offset_bytes) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> columns(fixed<std::uint8_t>(in));
  for (auto& [meaning, form] : columns) {
    meaning = in.number();
    form = in.number();
  }
  std::vector<Entry> entries(in.count());
  for (Entry& entry : entries) {
    for (const auto& [meaning, form] : columns) {
      std::string_view text;
      std::uint64_t number = 0;
      switch (form) {
        case DW_FORM_string: text = terminated_text(in); break;
        case DW_FORM_strp: text = text_at(sections.strings, word(in, offset_bytes)); break;
        case DW_FORM_line_strp: text = text_at(sections.line_strings, word(in, offset_bytes)); break;
        case DW_FORM_udata: number = in.number(); break;
        case DW_FORM_data1: number = fixed<std::uint8_t>(in); break;
        case DW_FORM_data2: number = fixed<std::uint16_t>(in); break;
        case DW_FORM_data4: in.raw(4); break;
        case DW_FORM_data8: in.raw(8); break;
        case DW_FORM_data16: in.raw(16); break;
        case DW_FORM_block: in.blob(); break;
        default: throw Error{"a line table lists its files in an unknown form"};
      }
      if (meaning == DW_LNCT_path) entry.name = text;
      if (meaning == DW_LNCT_directory_index) entry.directory = number;
    }
  }
  return entries;
}

void LineTable::read_entries_before_version_5(ByteReader& in, std::string_view build_directory) {
  directories_.push_back({build_directory});
  for (std::string_view name; !(name = terminated_text(in)).empty();) directories_.push_back({name});
  files_.emplace_back();  // They count from 1.
  for (std::string_view name; !(name = terminated_text(in)).empty();) {
    files_.push_back({name, in.number()});
    in.number();  // Time and size.
    in.number();
  }
}

[[gnu::flatten]] LineTable::Outcome LineTable::run_to_next_row(ByteReader& in, Row& row) const {
  const auto first_special = static_cast<unsigned>(operand_counts_.size() + 1);
  const auto advance = [&](std::uint64_t instructions) { row.address += instructions * instruction_bytes_; };
  while (!in.at_end()) {
    const unsigned opcode = fixed<std::uint8_t>(in);
    if (opcode >= first_special) {
      advance((opcode - first_special) / line_range_);
      row.line += static_cast<std::uint32_t>(line_base_) + (opcode - first_special) % line_range_;
      return Outcome::Row;
    }
    switch (opcode) {
      case 0: {
        ByteReader extended{in.blob()};
        const unsigned kind = extended.at_end() ? 0 : fixed<std::uint8_t>(extended);
        if (kind == DW_LNE_end_sequence) return Outcome::EndOfSequence;
        if (kind == DW_LNE_set_address) row.address = word(extended, extended.remaining());
        break;
      }
      case DW_LNS_copy: return Outcome::Row;
      case DW_LNS_advance_pc: advance(in.number()); break;
      case DW_LNS_advance_line: row.line += static_cast<std::uint32_t>(signed_number(in)); break;
      case DW_LNS_set_file: row.file = static_cast<std::uint32_t>(in.number()); break;
      case DW_LNS_const_add_pc: advance((UINT8_MAX - first_special) / line_range_); break;
      case DW_LNS_fixed_advance_pc: row.address += fixed<std::uint16_t>(in); break;
      default:
        for (unsigned operand = 0; operand < operand_counts_[opcode - 1]; ++operand) in.number();
    }
  }
  return Outcome::EndOfTable;
}

[[gnu::flatten]] void LineTable::place_bookmarks() {
  ByteReader in{std::exchange(unread_program_, {})};
  std::vector<Bookmark> bookmarks;
  while (!in.at_end()) {
    Row row;
    bool is_dropped = false;
    for (std::size_t count = 0; run_to_next_row(in, row) == Outcome::Row; ++count) {
      // The linker leaves code that it dropped at address 0 or 1.
      if (count == 0) is_dropped = row.address <= 1;
      if (count % kRowsPerBookmark == 0 && !is_dropped) bookmarks.push_back({row, in});
    }
  }
  std::ranges::stable_sort(bookmarks, {}, [](const Bookmark& mark) { return mark.row.address; });
  bookmarks_ = std::move(bookmarks);
}

std::optional<LineTable::Row> LineTable::row_at(std::uint64_t address) {
  if (!unread_program_.empty()) place_bookmarks();
  const auto after = std::ranges::upper_bound(bookmarks_, address, {},
                                              [](const Bookmark& mark) { return mark.row.address; });
  if (after == bookmarks_.begin()) return std::nullopt;
  auto [row, in] = *std::prev(after);
  for (;;) {
    const Row before = row;
    const Outcome outcome = run_to_next_row(in, row);
    if (outcome != Outcome::EndOfTable && row.address > address) return before;
    if (outcome != Outcome::Row) return std::nullopt;
  }
}

std::string LineTable::file_name(std::uint64_t file) const {
  if (file >= files_.size() || files_[file].name.empty()) return {};
  const auto [name, index] = files_[file];
  const std::string_view directory = index < directories_.size() ? directories_[index].name : "";
  return name.starts_with('/') || directory.empty() ? std::string{name}
                                                    : std::string{directory}.append("/").append(name);
}

}  // namespace tracefold
