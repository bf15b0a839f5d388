#include "runtime/plugins.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "model/support/error.hpp"
#include "runtime/symbols/modules.hpp"

namespace tracefold {

void* load_plugin(const std::string& name, const char* entry) {
  const std::vector<Module> modules = loaded_modules(true);
  const auto self = std::ranges::find_if(modules, [](const Module& module) {
    return module.contains(reinterpret_cast<std::uint64_t>(&load_plugin));
  });
  if (self == modules.end()) throw Error{"cannot find Tracefold's own library"};
  const auto path = std::filesystem::path{self->path}.parent_path() / "tracefold" / (name + ".so");
  if (!std::filesystem::exists(path))
    throw Error{"this Tracefold was built without the " + name + " adapter"};
  void* plugin = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* symbol = plugin == nullptr ? nullptr : dlsym(plugin, entry);
  if (symbol == nullptr) throw Error{dlerror()};
  return symbol;
}

}  // namespace tracefold
