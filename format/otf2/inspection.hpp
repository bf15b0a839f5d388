#pragma once

#include "format/otf2/checksums.hpp"
#include "format/otf2/framing.hpp"

namespace tracefold::otf2 {

/// Checks each file of an archive before the library reads it. An Error names the file.
class Inspection {
 public:
  /// Checks the anchor and the global definitions.
  explicit Inspection(const std::filesystem::path& anchor);

  /// False if the location has no file of definitions, which OTF2 allows.
  bool check_location(std::uint64_t location);

  [[nodiscard]] const Anchor& anchor() const { return anchor_; }
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  void check(const std::filesystem::path& path, FileRole role, const std::uint64_t* checksum) const;

  Anchor anchor_;
  std::vector<std::string> warnings_;
  std::optional<Checksums> checksums_;
  std::filesystem::path missing_definitions_;
  bool has_local_definitions_ = false;
};

}  // namespace tracefold::otf2
