#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/definitions.hpp"

namespace tracefold {

class DebugFile;

/// Names code addresses of this process, in ways that do not depend on where modules were loaded.
class Symbolizer {
 public:
  Symbolizer();
  Symbolizer(const Symbolizer&) = delete;
  Symbolizer& operator=(const Symbolizer&) = delete;
  ~Symbolizer();

  Region function_at(std::uint64_t address);
  Site site_at(std::uint64_t return_address);

 private:
  struct Module {
    std::uint64_t start = 0;
    std::uint64_t bias = 0;
    std::string name;
    std::string path;
    std::unique_ptr<DebugFile> file;
  };

  Module* module_at(std::uint64_t address);

  std::map<std::uint64_t, Module> by_end_;
};

}  // namespace tracefold
