// The ways in which builds and tools spell one region's name differently.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracefold::comparing {

/// Without ".constprop.0", " [clone .isra.0]" and the like.
std::string_view without_clone_marks(std::string_view function);

/// What "int main(int, char**)" and "MAIN__" have in common: no types, letter case or Fortran's decoration.
std::string bare_name(std::string_view function);

/// A name that ends in a line or an address, which the next build may change.
struct PlacedName {
  std::string stem;  ///< "!$omp parallel @solver.c:" or "app+0x"
  std::uint64_t place = 0;
};
std::optional<PlacedName> placed_name(std::string_view name);

}  // namespace tracefold::comparing
