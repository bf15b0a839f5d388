// The files of a replay. They are new, in a new directory, and named by numbers: of a recorded path, nothing
// is used but whether it equals another.
#pragma once

#include <filesystem>
#include <string>

#include "replay/mpi/stage.hpp"

namespace tracefold::replay {

class ScratchFiles {
 public:
  struct File {
    std::string path;
    /// The program's offsets then count elements of a view that is not recorded. So each rank has a part of
    /// the file instead, which its reads and its writes go through from the start.
    bool has_view = false;
    std::int64_t own_start = 0;
    std::int64_t filled = 0;  ///< Before the start.
  };

  /// Both are collective. See prepare_storage() for failures.
  void prepare(Stage& stage);
  void release(const Stage& stage);
  /// For a rank that is about to end the job.
  void remove() const;

  /// For the id of an open or deleted file.
  [[nodiscard]] const File& at(const Stage& stage, std::int64_t id) const {
    return files_[numbers_.at(stage.definition(id).name)];
  }
  /// For a file that the program found there. It may have made it without MPI.
  static void make_exist(const File& file);

  // For all reads and writes.
  char* outgoing = nullptr;
  char* incoming = nullptr;

 private:
  void measure(const Stage& stage);
  void make_directory(const Stage& stage);
  void check_directory() const;
  void fill(const Stage& stage) const;

  std::filesystem::path directory_;
  std::map<std::string, std::size_t> numbers_;  ///< By recorded path.
  std::vector<File> files_;
};

std::string mpi_error_text(int code);

}  // namespace tracefold::replay
