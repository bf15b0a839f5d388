#pragma once

#include <vector>

#include "format/filter/filter.hpp"
#include "runtime/symbols/modules.hpp"

namespace tracefold {

/// A filter's verdict on every function of one module, by address.
class ModuleExclusions {
 public:
  /// Reads the module's file. `filter` must outlive this.
  ModuleExclusions(Module module, const Filter& filter);

  [[nodiscard]] const Module& module() const { return module_; }
  /// Safe in a drain.
  [[nodiscard]] bool excludes(std::uint64_t address) const;

 private:
  /// In the file's addresses.
  struct Function {
    std::uint64_t start;
    std::uint64_t end;
    bool is_excluded;
  };

  Module module_;
  const Filter& filter_;
  std::vector<Function> functions_;
};

}  // namespace tracefold
