#include "runtime/symbols/symbolizer.hpp"

#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "runtime/symbols/debug_file.hpp"
#include "runtime/symbols/names.hpp"

namespace tracefold {
namespace {

/// The loader keeps a path as it was given, which a change of directory breaks; the kernel's is absolute.
std::map<std::uint64_t, std::string> mapped_files_by_end() {
  std::map<std::uint64_t, std::string> files;
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    files[std::stoull(line.substr(line.find('-') + 1), nullptr, 16)] =
        path == std::string::npos ? "" : line.substr(path);
  }
  return files;
}

}  // namespace

Symbolizer::Symbolizer() {
  const auto add_module = [](dl_phdr_info* info, std::size_t /*size*/, void* modules) {
    std::uint64_t start = UINT64_MAX;
    std::uint64_t end = 0;
    for (const ElfW(Phdr) & segment : std::span{info->dlpi_phdr, info->dlpi_phnum}) {
      if (segment.p_type != PT_LOAD) continue;
      start = std::min<std::uint64_t>(start, info->dlpi_addr + segment.p_vaddr);
      end = std::max<std::uint64_t>(end, info->dlpi_addr + segment.p_vaddr + segment.p_memsz);
    }
    (*static_cast<std::map<std::uint64_t, Module>*>(modules))[end] = {start, info->dlpi_addr, info->dlpi_name,
                                                                      info->dlpi_name, nullptr};
    return 0;
  };
  dl_iterate_phdr(add_module, &by_end_);

  const auto files = mapped_files_by_end();
  for (auto& [end, module] : by_end_) {
    const bool is_program = module.path.empty();
    if (const auto file = files.upper_bound(module.start); file != files.end()) module.path = file->second;
    constexpr std::string_view kDeleted = " (deleted)";
    const bool replaced = module.path.ends_with(kDeleted);
    if (is_program)
      module.name = module.path.substr(0, module.path.size() - (replaced ? kDeleted.size() : 0));
    module.name = std::filesystem::path{module.name}.filename();
    // The kernel keeps the program within reach even if it was rebuilt during the run.
    if (is_program && (replaced || access(module.path.c_str(), R_OK) != 0)) module.path = "/proc/self/exe";
  }
}

Symbolizer::~Symbolizer() = default;

Symbolizer::Module* Symbolizer::module_at(std::uint64_t address) {
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || address < found->second.start) return nullptr;
  Module& module = found->second;
  if (!module.file) {
    module.file = std::make_unique<DebugFile>(module.path);
    // The C library calls every main(), and its debug information is slow to load and of no interest.
    const std::string separate = module.name.starts_with("libc.so") ? "" : module.file->separate_debug_path();
    if (!separate.empty() && access(separate.c_str(), R_OK) == 0)
      module.file = std::make_unique<DebugFile>(separate);
  }
  return &module;
}

Region Symbolizer::function_at(std::uint64_t address) {
  Module* module = module_at(address);
  const std::uint64_t offset = address - (module == nullptr ? 0 : module->bias);
  const auto symbol = module == nullptr ? std::nullopt : module->file->function_at(offset);
  if (!symbol) {
    const std::string name = fmt::format("{}+{:#x}", module == nullptr ? "unloaded" : module->name, offset);
    return {name, name, "", 0, Paradigm::Compiler, RegionRole::Function};
  }
  const DebugFile::Declaration declaration = module->file->declaration_at(symbol->start);
  const std::string canonical = without_clone_suffix(symbol->name);
  return {source_name(canonical, declaration.fortran_name),
          canonical,
          declaration.where.file,
          declaration.where.line,
          Paradigm::Compiler,
          RegionRole::Function};
}

Site Symbolizer::site_at(std::uint64_t return_address) {
  Module* module = module_at(return_address);
  if (module == nullptr) return {};
  const std::uint64_t offset = return_address - module->bias;
  // The return address itself may already belong to the next line.
  const DebugFile::SourceLine where = module->file->line_at(offset - 1);
  return {module->name, offset, where.file, where.line};
}

}  // namespace tracefold
