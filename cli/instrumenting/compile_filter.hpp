// --instrument-filter: judges the functions in a compiler's assembly by the names that a report would show.
#pragma once

#include <map>
#include <span>
#include <string>

#include "cli/instrumenting/assembly_line.hpp"
#include "format/filter/filter.hpp"

namespace tracefold::cli {

/// The rules of all these files, in order. An Error gives the file and the line.
Filter read_compile_filter(std::span<const std::string> paths);

class CompileFilter {
 public:
  explicit CompileFilter(const Filter& filter) : filter_{filter} {}

  /// Takes every line, for the numbers of the source files.
  void take(const AssemblyLine& line);
  /// `function` starts with its label.
  [[nodiscard]] bool excludes(std::span<const AssemblyLine> function) const;

 private:
  const Filter& filter_;
  std::string unit_;  ///< The name of the file that was compiled.
  std::map<std::string, std::string, std::less<>> files_;
};

}  // namespace tracefold::cli
