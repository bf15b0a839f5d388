// The anchor file, read here before the library sees it, since the library trusts its lengths.
#pragma once

#include <filesystem>
#include <string>

#include "model/support/bytes.hpp"

namespace tracefold::otf2 {

struct Anchor {
  std::filesystem::path path;
  std::string version;    ///< Of the library that wrote it.
  bool is_newer = false;  ///< Than the library that reads it.
  std::uint64_t event_chunk_bytes = 0;
  std::uint64_t definition_chunk_bytes = 0;
  bool has_plain_files = false;  ///< Else the locations' files are inside SIONlib containers.
  std::uint64_t locations = 0;
  std::string creator;
  std::uint64_t trace_id = 0;  ///< The library draws one for each archive that it writes.
  bool has_additions = false;  ///< Snapshots or thumbnails, which a tool adds by rewriting the anchor.
  std::uint64_t checksum = 0;

  /// An Error names the file.
  static Anchor read(const std::filesystem::path& path);

  [[nodiscard]] std::filesystem::path folder() const;
  [[nodiscard]] std::filesystem::path global_definitions() const;
  [[nodiscard]] std::filesystem::path local_definitions(std::uint64_t location) const;
  [[nodiscard]] std::filesystem::path events(std::uint64_t location) const;
};

}  // namespace tracefold::otf2
