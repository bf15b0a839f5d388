#include "runtime/symbols/symbolizer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/symbols/debug_file.hpp"
#include "runtime/symbols/names.hpp"

namespace tracefold {

Symbolizer::Symbolizer(std::vector<Module> modules) : modules_{std::move(modules)} {}

Symbolizer::~Symbolizer() = default;

const Module* Symbolizer::module_at(CodeAddress code) const {
  if (code.unloaded != nullptr) return code.unloaded;
  const auto found =
      std::ranges::find_if(modules_, [&code](const Module& module) { return module.contains(code.address); });
  return found == modules_.end() ? nullptr : &*found;
}

DebugFile& Symbolizer::file_of(const Module& module) {
  std::unique_ptr<DebugFile>& file = files_[module.path];
  if (!file) {
    // The C library calls every main(), and its debug information is slow to load and of no interest.
    file = module.name.starts_with("libc.so") ? std::make_unique<DebugFile>(module.path)
                                              : DebugFile::fullest_of(module.path);
  }
  return *file;
}

Region Symbolizer::function_at(CodeAddress code) {
  const Module* module = module_at(code);
  const std::uint64_t offset = code.address - (module == nullptr ? 0 : module->bias);
  const auto symbol = module == nullptr ? std::nullopt : file_of(*module).function_at(offset);
  if (!symbol) {
    const std::string name = fmt::format("{}+{:#x}", module == nullptr ? "unloaded" : module->name, offset);
    return {name, name, "", 0, Paradigm::Compiler, RegionRole::Function};
  }
  const DebugFile::Declaration declaration = file_of(*module).declaration_at(symbol->start);
  const std::string canonical = without_clone_suffix(symbol->name);
  return {source_name(canonical, declaration.fortran_name),
          canonical,
          declaration.where.file,
          declaration.where.line,
          Paradigm::Compiler,
          RegionRole::Function};
}

Site Symbolizer::site_at(CodeAddress return_address) {
  const Module* module = module_at(return_address);
  if (module == nullptr) return {};
  const std::uint64_t offset = return_address.address - module->bias;
  // The return address itself may already belong to the next line.
  const DebugFile::SourceLine where = file_of(*module).line_at(offset - 1);
  return {module->name, offset, where.file, where.line};
}

}  // namespace tracefold
