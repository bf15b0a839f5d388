// The flat, uncompressed ustar archive that a .cubex file is. General tar readers will not do: some
// versions of the Cube library write wrong header checksums.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "format/file.hpp"

namespace tracefold::cube {

class TarWriter {
 public:
  explicit TarWriter(const std::filesystem::path& path) : file_{path} {}

  /// The member's `size` bytes follow through write().
  void begin_member(const std::string& name, std::uint64_t size);
  void write(ByteSpan bytes);
  void commit();

 private:
  void pad();

  OutputFile file_;
  std::uint64_t written_ = 0;
};

std::map<std::string, ByteSpan, std::less<>> list_members(ByteSpan archive);

}  // namespace tracefold::cube
