#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "format/file.hpp"
#include "runtime/symbols/line_table.hpp"

namespace tracefold {

/// The symbols and source lines of one ELF file. Addresses are those of the file, before relocation.
/// What cannot be read is simply not found.
class DebugFile {
 public:
  struct Symbol {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::string_view name;
  };
  struct SourceLine {
    std::string file;
    std::uint32_t line = 0;
  };
  struct Declaration {
    SourceLine where;
    std::string fortran_name;  ///< Empty in other languages.
  };

  explicit DebugFile(const std::string& path);
  /// For a stripped file, the one with its debug information, if a distribution has installed that.
  static std::unique_ptr<DebugFile> fullest_of(const std::string& path);

  std::optional<Symbol> function_at(std::uint64_t address);
  bool has_function(std::string_view name);
  SourceLine line_at(std::uint64_t address);
  Declaration declaration_at(std::uint64_t function_start);

 private:
  struct CodeRange {
    std::uint64_t end;
    Dwarf_Die die;
  };
  using RangeIndex = std::map<std::uint64_t, CodeRange>;
  /// What has been read of a compilation unit.
  struct Unit {
    std::optional<LineTable> lines;
    std::map<std::uint64_t, std::string> paths;  ///< By the table's number.
    std::optional<RangeIndex> functions;
  };

  static void index_outer_functions(Dwarf_Die* scope, RangeIndex& index);
  static void index_ranges(Dwarf_Die* die, RangeIndex& index);
  static Dwarf_Die* find_range(RangeIndex& index, std::uint64_t address);
  /// Empty if it has its own debug information.
  std::string separate_debug_path();
  void load_symbols();
  void find_line_sections();
  Dwarf_Die* unit_at(std::uint64_t address);
  LineTable& lines_of(Dwarf_Die* unit);
  const std::string& path_of(Dwarf_Die* unit, std::uint64_t file);
  Dwarf_Die* function_in(Dwarf_Die* unit, std::uint64_t address);

  Descriptor file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
  std::optional<std::vector<Symbol>> symbols_;
  std::optional<RangeIndex> units_;
  LineTable::Sections sections_;
  std::map<const Dwarf_CU*, Unit> read_units_;
};

}  // namespace tracefold
