// OTF2 has no checksums, so Tracefold puts its own in a file beside the events, which other tools pass over.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "format/otf2/anchor.hpp"

namespace tracefold::otf2 {

struct Checksums {
  struct Location {
    std::uint64_t definitions = 0;
    std::uint64_t events = 0;
  };

  std::uint64_t anchor = 0;
  std::uint64_t global_definitions = 0;
  std::map<std::uint64_t, Location> locations;

  void write(const Anchor& archive) const;
  /// Nothing if the archive has none. Those that are damaged or another archive's add a warning.
  static std::optional<Checksums> read(const Anchor& archive, std::vector<std::string>& warnings);
  /// For a file whose checksum is another.
  static Error mismatch(const Anchor& archive);
};

}  // namespace tracefold::otf2
