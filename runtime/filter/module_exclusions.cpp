#include "runtime/filter/module_exclusions.hpp"

#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <memory>

#include "runtime/symbols/debug_file.hpp"
#include "runtime/symbols/names.hpp"

namespace tracefold {
namespace {

/// No function with a hook is shorter, so steps of this size miss none.
constexpr std::uint64_t kShortestFunction = 4;

using Range = std::pair<std::uint64_t, std::uint64_t>;

/// In the file's addresses, and rising.
std::vector<Range> code_of(const Module& module) {
  struct Search {
    const Module& module;
    std::vector<ElfW(Phdr)> segments;
  } search{module, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        Search& self = *static_cast<Search*>(data);
        if (info->dlpi_addr == self.module.bias)
          self.segments.assign(info->dlpi_phdr, info->dlpi_phdr + info->dlpi_phnum);
        return self.segments.empty() ? 0 : 1;
      },
      &search);
  std::vector<Range> ranges;
  for (const ElfW(Phdr) & segment : search.segments) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
      ranges.emplace_back(segment.p_vaddr, segment.p_vaddr + segment.p_memsz);
  }
  return ranges;
}

/// Goes by the names that a report shows. Debug information is slow to read, and a C++ name needs none.
bool is_excluded(const Filter& filter, DebugFile& file, const DebugFile::Symbol& symbol) {
  const std::string mangled = without_clone_suffix(symbol.name);
  const bool may_be_fortran = filter.asks_for_source_names() && !mangled.starts_with("_Z");
  const DebugFile::Declaration declaration = filter.asks_for_files() || may_be_fortran
                                                 ? file.declaration_at(symbol.start)
                                                 : DebugFile::Declaration{};
  return filter.excludes(filter.asks_for_source_names() ? source_name(mangled, declaration.fortran_name) : "",
                         mangled, declaration.where.file);
}

}  // namespace

ModuleExclusions::ModuleExclusions(Module module, const Filter& filter)
    : module_{std::move(module)}, filter_{filter} {
  const std::unique_ptr<DebugFile> file = DebugFile::fullest_of(module_.path);
  for (auto [address, end] : code_of(module_)) {
    while (address < end) {
      const std::optional<DebugFile::Symbol> symbol = file->function_at(address);
      address = symbol ? symbol->start + symbol->size : address + kShortestFunction;
      if (symbol) functions_.push_back({symbol->start, address, is_excluded(filter, *file, *symbol)});
    }
  }
}

bool ModuleExclusions::excludes(std::uint64_t address) const {
  const std::uint64_t offset = address - module_.bias;
  const auto function = std::ranges::upper_bound(functions_, offset, {}, &Function::end);
  if (function != functions_.end() && function->start <= offset) return function->is_excluded;
  // A function without a symbol goes by its place.
  const std::string name = fmt::format("{}+{:#x}", module_.name, offset);
  return filter_.excludes(name, name, "");
}

}  // namespace tracefold
