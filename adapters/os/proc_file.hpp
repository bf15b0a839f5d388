#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "adapters/kept_descriptor.hpp"

namespace tracefold::os {

/// A small file of /proc, read inside a hook: with bare system calls, which no other adapter records and at
/// which no thread is cancelled.
class ProcFile {
 public:
  explicit ProcFile(const char* path) : path_{path} {}

  /// Makes a read several times quicker, for a file descriptor.
  void keep_open();
  /// Its start; empty if it cannot be read.
  std::string_view read(std::span<char> room) const noexcept;

 private:
  const char* path_;
  std::optional<KeptDescriptor<identity_of>> kept_;
};

/// Takes the next whole number off `text`, after blanks and colons.
std::optional<std::uint64_t> take_number(std::string_view& text);

}  // namespace tracefold::os
