#include "runtime/plugins.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "model/error.hpp"

namespace tracefold {

void* load_plugin(const std::string& name, const char* entry) {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&load_plugin), &self) == 0)
    throw Error{"cannot find Tracefold's own library"};
  const auto path = std::filesystem::path{self.dli_fname}.parent_path() / "tracefold" / (name + ".so");
  if (!std::filesystem::exists(path))
    throw Error{"this Tracefold was built without the " + name + " adapter"};
  void* plugin = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* symbol = plugin == nullptr ? nullptr : dlsym(plugin, entry);
  if (symbol == nullptr) throw Error{dlerror()};
  return symbol;
}

}  // namespace tracefold
