#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/definitions.hpp"
#include "runtime/symbols/modules.hpp"

namespace tracefold {

class DebugFile;

/// Names code addresses of a process, in ways that do not depend on where modules were loaded.
class Symbolizer {
 public:
  explicit Symbolizer(std::vector<Module> modules);
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  /// Goes on with another process, and keeps the files that it has read.
  void set_modules(std::vector<Module> modules) { modules_ = std::move(modules); }

  Region function_at(CodeAddress code);
  Site site_at(CodeAddress return_address);

 private:
  [[nodiscard]] const Module* module_at(CodeAddress code) const;
  DebugFile& file_of(const Module& module);

  std::vector<Module> modules_;
  std::map<std::string, std::unique_ptr<DebugFile>> files_;
};

}  // namespace tracefold
