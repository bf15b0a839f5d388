// What `tracefold replay` passes to the replayer of one MPI library.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tracefold::replay {

/// Where compute times come from if the file has no timestamps.
enum class Draws : std::uint8_t { Coupled, Independent, Averages };

struct Options {
  std::string path;
  bool as_json = false;
  std::optional<double> tolerance;  ///< As a fraction.
  double compute_scale = 1;
  std::uint64_t seed = 0;
  Draws draws = Draws::Coupled;
  std::string io_dir;  ///< Empty if file I/O is skipped.
  /// What the launcher says, before MPI has started.
  std::optional<int> likely_rank;
};

std::vector<std::string> to_words(const Options& options);
/// Nothing unless they come from to_words().
std::optional<Options> from_words(std::span<const std::string> words);

}  // namespace tracefold::replay
