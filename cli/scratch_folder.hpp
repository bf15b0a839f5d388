#pragma once

#include <array>
#include <csignal>
#include <filesystem>
#include <string>

namespace tracefold::cli {

/// A new folder that goes with all that is in it. The signals that end a command are put off until then, but
/// for a second one.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] std::filesystem::path path() const { return path_; }

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP};

  std::string path_;
  std::array<struct sigaction, kSignals.size()> earlier_actions_{};
};

}  // namespace tracefold::cli
