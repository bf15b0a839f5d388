#include "runtime/symbols/debug_file.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace tracefold {
namespace {

const char* build_directory(Dwarf_Die* unit) {
  Dwarf_Attribute attribute;
  const char* directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return directory == nullptr ? "" : directory;
}

std::string full_path(Dwarf_Die* unit, const std::string& file) {
  if (file.empty()) return {};
  const char* directory = build_directory(unit);
  // A relative build directory is a mapped prefix, which the file's name has in front already.
  const bool has_base = directory[0] == '/';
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
  if (dwarf_) find_line_sections();
}

/// By now libdw has unpacked those that were compressed.
void DebugFile::find_line_sections() {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return;
  for (Elf_Scn* section = elf_nextscn(elf_.get(), nullptr); section != nullptr;
       section = elf_nextscn(elf_.get(), section)) {
    GElf_Shdr header;
    const char* found =
        gelf_getshdr(section, &header) == nullptr ? nullptr : elf_strptr(elf_.get(), names, header.sh_name);
    const std::string_view name = found == nullptr ? "" : found;
    for (const auto& [ending, bytes] : {std::pair{"debug_line", &sections_.lines},
                                        {"debug_str", &sections_.strings},
                                        {"debug_line_str", &sections_.line_strings}}) {
      const Elf_Data* data = name.ends_with(ending) ? elf_getdata(section, nullptr) : nullptr;
      if (data != nullptr && data->d_buf != nullptr)
        *bytes = {static_cast<const std::uint8_t*>(data->d_buf), data->d_size};
    }
  }
}

std::string DebugFile::separate_debug_path() {
  const void* id = nullptr;
  const ssize_t size = elf_ && !dwarf_ ? dwelf_elf_gnu_build_id(elf_.get(), &id) : 0;
  if (size < 2) return {};
  const ByteSpan bytes{static_cast<const std::uint8_t*>(id), static_cast<std::size_t>(size)};
  return fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", bytes.front(),
                     fmt::join(bytes.subspan(1), ""));
}

std::unique_ptr<DebugFile> DebugFile::fullest_of(const std::string& path) {
  auto file = std::make_unique<DebugFile>(path);
  const std::string separate = file->separate_debug_path();
  if (!separate.empty() && access(separate.c_str(), R_OK) == 0) file = std::make_unique<DebugFile>(separate);
  return file;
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

LineTable& DebugFile::lines_of(Dwarf_Die* unit) {
  std::optional<LineTable>& lines = read_units_[unit->cu].lines;
  if (lines) return *lines;
  Dwarf_Attribute attribute;
  Dwarf_Word offset = 0;
  if (dwarf_cu_getdwarf(unit->cu) != dwarf_.get() ||
      dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
    return lines.emplace();
  try {
    return lines.emplace(sections_, offset, build_directory(unit));
  } catch (const Error&) {
    return lines.emplace();
  }
}

const std::string& DebugFile::path_of(Dwarf_Die* unit, std::uint64_t file) {
  const auto [entry, is_new] = read_units_[unit->cu].paths.try_emplace(file);
  if (is_new) entry->second = full_path(unit, lines_of(unit).file_name(file));
  return entry->second;
}

DebugFile::SourceLine DebugFile::line_at(std::uint64_t address) {
  Dwarf_Die* unit = unit_at(address);
  try {
    const std::optional<LineTable::Row> row = unit == nullptr ? std::nullopt : lines_of(unit).row_at(address);
    return row ? SourceLine{path_of(unit, row->file), row->line} : SourceLine{};
  } catch (const Error&) {
    return {};
  }
}

void DebugFile::index_outer_functions(Dwarf_Die* scope, RangeIndex& index) {
  Dwarf_Die die;
  for (int status = dwarf_child(scope, &die); status == 0; status = dwarf_siblingof(&die, &die)) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_namespace) index_outer_functions(&die, index);
    // A declaration is told by its abbreviation alone.
    if (tag == DW_TAG_subprogram &&
        (dwarf_hasattr(&die, DW_AT_low_pc) != 0 || dwarf_hasattr(&die, DW_AT_ranges) != 0))
      index_ranges(&die, index);
  }
}

/// The insides of classes and functions are most of a C++ unit, and seldom hold code. A lambda that is
/// described there gets the line of its first instruction.
Dwarf_Die* DebugFile::function_in(Dwarf_Die* unit, std::uint64_t address) {
  std::optional<RangeIndex>& functions = read_units_[unit->cu].functions;
  const auto index_function = [](Dwarf_Die* die, void* index) -> int {
    index_ranges(die, *static_cast<RangeIndex*>(index));
    return DWARF_CB_OK;
  };
  if (!functions && is_fortran(unit)) dwarf_getfuncs(unit, index_function, &functions.emplace(), 0);
  if (!functions) index_outer_functions(unit, functions.emplace());
  return find_range(*functions, address);
}

DebugFile::Declaration DebugFile::declaration_at(std::uint64_t function_start) {
  Dwarf_Die* unit = unit_at(function_start);
  Dwarf_Die* function = unit == nullptr ? nullptr : function_in(unit, function_start);
  if (function == nullptr) return {line_at(function_start), {}};
  Declaration declaration;
  Dwarf_Attribute attribute;
  Dwarf_Die declaring_unit;
  if (Dwarf_Word file = 0;
      dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &file) == 0 &&
      dwarf_cu_die(attribute.cu, &declaring_unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) !=
          nullptr)
    declaration.where.file = path_of(&declaring_unit, file);
  int line = 0;
  const bool has_line = dwarf_decl_line(function, &line) == 0;
  if (!has_line || declaration.where.file.empty()) declaration.where = line_at(function_start);
  if (has_line) declaration.where.line = static_cast<std::uint32_t>(line);
  if (const char* name = dwarf_diename(function); name != nullptr && is_fortran(unit))
    declaration.fortran_name = name;
  return declaration;
}

}  // namespace tracefold
