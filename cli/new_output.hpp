#pragma once

#include <filesystem>
#include <functional>

namespace tracefold::cli {

/// What a command's -o names. It never replaces anything, and appears only when it is whole.
class NewOutput {
 public:
  enum class Kind { File, Archive };

  /// Throws if something is in the way.
  NewOutput(std::filesystem::path path, Kind kind);

  /// `writer` gets the path of a file or directory in a scratch folder, which is gone afterwards even if it
  /// throws or the user interrupts it.
  void write(const std::function<void(const std::filesystem::path&)>& writer) const;

 private:
  void check_directory() const;

  std::filesystem::path path_;
  Kind kind_;
};

}  // namespace tracefold::cli
