#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "model/error.hpp"

namespace tracefold::cli {

/// In TMPDIR. It goes with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "tracefold-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw system_failure("cannot create " + name);
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tracefold::cli
