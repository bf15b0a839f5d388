#include "runtime/symbols/debug_file.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace tracefold {
namespace {

std::string full_path(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  // A relative build directory is a mapped prefix, which libdw has already put in front.
  const bool has_base = directory != nullptr && directory[0] == '/';
  return (std::filesystem::path{has_base ? directory : ""} / file).lexically_normal();
}

bool is_fortran(Dwarf_Die* unit) {
  const int language = dwarf_srclang(unit);
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
         language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

}  // namespace

DebugFile::DebugFile(const std::string& path) : file_{open(path.c_str(), O_RDONLY | O_CLOEXEC)} {
  elf_version(EV_CURRENT);
  if (file_.is_open()) elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
  if (elf_) dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
}

std::string DebugFile::separate_debug_path() {
  const void* id = nullptr;
  const ssize_t size = elf_ && !dwarf_ ? dwelf_elf_gnu_build_id(elf_.get(), &id) : 0;
  if (size < 2) return {};
  const ByteSpan bytes{static_cast<const std::uint8_t*>(id), static_cast<std::size_t>(size)};
  return fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", bytes.front(),
                     fmt::join(bytes.subspan(1), ""));
}

void DebugFile::load_symbols() {
  symbols_.emplace();
  for (Elf_Scn* section = elf_nextscn(elf_.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf_.get(), section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
      continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0)
        continue;
      if (const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name))
        symbols_->push_back({symbol.st_value, symbol.st_size, name});
    }
  }
  // Of several names for one function, the shortest comes last and is the one that is found.
  std::ranges::sort(*symbols_, [](const Symbol& left, const Symbol& right) {
    return std::tuple{left.start, right.name.size(), right.name} <
           std::tuple{right.start, left.name.size(), left.name};
  });
}

std::optional<DebugFile::Symbol> DebugFile::function_at(std::uint64_t address) {
  if (!symbols_) load_symbols();
  const auto after = std::ranges::upper_bound(*symbols_, address, {}, &Symbol::start);
  if (after == symbols_->begin() || address - std::prev(after)->start >= std::prev(after)->size)
    return std::nullopt;
  return *std::prev(after);
}

bool DebugFile::has_function(std::string_view name) {
  if (!symbols_) load_symbols();
  return std::ranges::find(*symbols_, name, &Symbol::name) != symbols_->end();
}

void DebugFile::index_ranges(Dwarf_Die* die, RangeIndex& index) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = dwarf_ranges(die, 0, &base, &start, &end); next > 0;
       next = dwarf_ranges(die, next, &base, &start, &end)) {
    // The linker leaves the ranges of code that it dropped at address 0 or 1.
    if (start > 1 && end > start) index.emplace(start, CodeRange{end, *die});
  }
}

Dwarf_Die* DebugFile::find_range(RangeIndex& index, std::uint64_t address) {
  auto range = index.upper_bound(address);
  return range == index.begin() || address >= (--range)->second.end ? nullptr : &range->second.die;
}

/// Goes by the units' own ranges, since Clang writes no table of them.
Dwarf_Die* DebugFile::unit_at(std::uint64_t address) {
  if (!units_) {
    units_.emplace();
    Dwarf_CU* unit = nullptr;
    Dwarf_Die die;
    while (dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0)
      index_ranges(&die, *units_);
  }
  return find_range(*units_, address);
}

DebugFile::SourceLine DebugFile::line_at(std::uint64_t address) {
  Dwarf_Die* unit = unit_at(address);
  Dwarf_Line* row = unit == nullptr ? nullptr : dwarf_getsrc_die(unit, address);
  int line = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0) return {};
  return {full_path(unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<std::uint32_t>(line)};
}

DebugFile::Declaration DebugFile::declaration_at(std::uint64_t function_start) {
  Declaration declaration{line_at(function_start), {}};
  Dwarf_Die* unit = unit_at(function_start);
  if (unit == nullptr) return declaration;
  const auto [functions, is_new] = functions_by_unit_.try_emplace(dwarf_dieoffset(unit));
  const auto index_function = [](Dwarf_Die* die, void* index) -> int {
    index_ranges(die, *static_cast<RangeIndex*>(index));
    return DWARF_CB_OK;
  };
  if (is_new) dwarf_getfuncs(unit, index_function, &functions->second, 0);
  Dwarf_Die* function = find_range(functions->second, function_start);
  if (function == nullptr) return declaration;
  if (int line = 0; dwarf_decl_line(function, &line) == 0) {
    declaration.where.line = static_cast<std::uint32_t>(line);
    if (const char* file = dwarf_decl_file(function)) declaration.where.file = full_path(unit, file);
  }
  if (const char* name = dwarf_diename(function); name != nullptr && is_fortran(unit))
    declaration.fortran_name = name;
  return declaration;
}

}  // namespace tracefold
