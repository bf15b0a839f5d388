#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "format/file.hpp"
#include "model/team.hpp"

namespace tracefold {

/// Where a run's files go. It never overwrites anything: what is in the way is moved aside, unless
/// another job is still writing to it.
class ExperimentDirectory {
 public:
  /// Touches nothing, but fixes the path, since the program may change its working directory.
  ExperimentDirectory(const std::string& requested, const std::string& program);

  [[nodiscard]] const std::filesystem::path& path() const { return staging_.empty() ? path_ : staging_; }
  [[nodiscard]] std::filesystem::path nearest_existing_parent() const;

  /// Collective: rank 0 creates it, and all take its path. Returns the reason if that fails.
  std::optional<std::string> create(Team& team);

  /// For a lone process, of which a script may run many at once with the same setting: it writes under
  /// a private name, which unstage() then turns into the real one.
  void stage();
  void unstage();

 private:
  /// Calls `claim` until it finds the path free.
  template <class Claim>
  void take_path(Claim claim);

  std::string default_name_;
  bool was_requested_;
  std::filesystem::path path_;
  std::filesystem::path staging_;
  Descriptor lock_;
};

}  // namespace tracefold
