#pragma once

#include <string>

#include "analysis/waits/wait.hpp"
#include "model/definitions.hpp"

namespace tracefold::explain {

/// Names call paths and places in the program.
class Wording {
 public:
  Wording(const Definitions& definitions, const CallTree& tree) : definitions_{definitions}, tree_{tree} {}

  [[nodiscard]] const Region& region_of(PathId path) const {
    return definitions_.regions[tree_[path].region];
  }
  /// From the root, as they are.
  [[nodiscard]] std::vector<std::string> names_of(PathId path) const;
  /// "heat.c:12", or nothing.
  [[nodiscard]] std::string source_of(PathId path) const;
  /// That of the call, or else of the function that makes it.
  [[nodiscard]] std::string source_of(waits::Spot call) const;

  // These are printable.
  /// "solve (heat.c:12)"
  [[nodiscard]] std::string code(PathId path) const;
  /// "MPI_Send at heat.c:30", or "MPI_Send in solve (heat.c:12)".
  [[nodiscard]] std::string call(waits::Spot call) const;
  /// "... > step > solve  (heat.c:12)"
  [[nodiscard]] std::string path_text(waits::Spot spot) const;

 private:
  const Definitions& definitions_;
  const CallTree& tree_;
};

/// "12%"
std::string percent_text(double part);
/// A sentence.
std::string overlap_text(double overlap);

}  // namespace tracefold::explain
