#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "format/spool/kept_file.hpp"
#include "model/team.hpp"

namespace tracefold {

/// Where a run's files go. It never overwrites anything: what is in the way is moved aside, unless
/// another job is still writing to it.
class ExperimentDirectory {
 public:
  /// Touches nothing, but fixes the path, since the program may change its working directory.
  ExperimentDirectory(const std::string& requested, const std::string& program);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path nearest_existing_parent() const;

  /// Collective: rank 0 creates it, with the journal's folder, and all take its path. Returns the reason if
  /// that fails.
  std::optional<std::string> create(Team& team);
  [[nodiscard]] bool is_created() const { return is_created_; }
  /// For rank 0: false if it was removed, moved or made read-only.
  [[nodiscard]] bool is_still_ours() const;
  /// For rank 0: the next create() takes a free name, and moves nothing.
  void give_up() { was_requested_ = false; }
  /// What is in the way stays there, and the results get a name like it.
  void move_nothing() { may_move_ = false; }
  /// For rank 0: sets room aside, so that a journal that fills the disk leaves some for the smaller results.
  void reserve_room();
  void free_reserve();
  /// For rank 0: the run is finished. Takes what is left in the journal's folder with it.
  void release();

 private:
  void claim();
  bool try_claim();
  void make_way(const std::filesystem::path& wanted);

  std::string default_name_;
  bool was_requested_;
  bool may_move_ = true;
  std::filesystem::path path_;
  bool is_created_ = false;
  std::optional<KeptFile> handle_;  ///< Keeps another directory from getting its identity.
  FileIdentity identity_;
};

}  // namespace tracefold
