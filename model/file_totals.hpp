// What a run did with each file. Neither a profile nor histograms could tell that afterwards.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "model/label.hpp"

namespace tracefold {

struct FileWork {
  std::uint64_t opens = 0;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_written = 0;
  Nanoseconds read_time = 0;
  Nanoseconds write_time = 0;  ///< With flushes.
  Nanoseconds other_time = 0;  ///< Opening, closing, seeking and the like.

  /// Calls `visit` with each member of all `works`, in the order in which files store them.
  static void for_each_number(auto visit, auto&... works) {
    for (const auto number :
         {&FileWork::opens, &FileWork::reads, &FileWork::writes, &FileWork::bytes_read,
          &FileWork::bytes_written, &FileWork::read_time, &FileWork::write_time, &FileWork::other_time})
      visit(works.*number...);
  }
  void add(const FileWork& other);
  [[nodiscard]] Nanoseconds time() const { return read_time + write_time + other_time; }
  bool operator==(const FileWork&) const = default;
};

/// The numbers are stored in files: append, never reorder.
enum class IoLayer : std::uint8_t {
  Posix,
  Stdio,
  MpiIo,
  BelowMpiIo,  ///< What the MPI library did for the MpiIo calls, whose bytes and time include it.
};
inline constexpr std::size_t kIoLayers = static_cast<std::size_t>(IoLayer::BelowMpiIo) + 1;

std::string_view name_of(IoLayer layer);
IoLayer layer_of(const Label& file);

struct FileTotals {
  std::string path;
  IoLayer layer = IoLayer::Posix;
  std::uint32_t ranks = 1;
  FileWork work;            ///< Summed over ranks and threads.
  Nanoseconds slowest = 0;  ///< The most time that one rank spent.
  bool operator==(const FileTotals&) const = default;
};

/// Both lists are in the order of path and layer, with one entry for each, and are of different ranks.
void add_other_ranks(std::vector<FileTotals>& files, std::vector<FileTotals> others);

}  // namespace tracefold
