// The flat, uncompressed ustar archive that a .cubex file is. General tar readers will not do: some
// versions of the Cube library write wrong header checksums.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "format/checksum.hpp"
#include "format/file.hpp"

namespace tracefold::cube {

class TarWriter {
 public:
  explicit TarWriter(const std::filesystem::path& path) : file_{path} {}

  /// The member's bytes follow through write().
  void begin_member(const std::string& name);
  void write(ByteSpan bytes);
  void commit();

 private:
  struct Member {
    std::string name;
    std::uint64_t start;
    Checksum checksum;
  };

  void append(ByteSpan bytes);
  void end_member();

  OutputFile file_;
  std::uint64_t written_ = 0;
  std::optional<Member> member_;
};

using Members = std::map<std::string, ByteSpan, std::less<>>;

/// Checks the members that a TarWriter wrote against the checksums in their headers.
Members list_members(ByteSpan archive);

bool is_gzip(ByteSpan bytes);

}  // namespace tracefold::cube
