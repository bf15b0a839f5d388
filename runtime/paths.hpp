#pragma once

#include <filesystem>
#include <string>

namespace tracefold {

/// Whether anything has this name, even a link that leads nowhere.
inline bool is_taken(const std::filesystem::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

/// The first of PATH, PATH-2, PATH-3 and so on that is not taken.
inline std::filesystem::path unused_variant(const std::filesystem::path& path) {
  std::filesystem::path candidate = path;
  for (int number = 2; is_taken(candidate); ++number)
    candidate = path.string() + "-" + std::to_string(number);
  return candidate;
}

}  // namespace tracefold
