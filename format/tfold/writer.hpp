#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "compression/folded_trace.hpp"
#include "compression/rhythm/round_series.hpp"
#include "model/stream.hpp"
#include "model/team.hpp"
#include "model/timing_mode.hpp"

namespace tracefold::tfold {

/// What there is of one location.
struct Recording {
  std::uint32_t location = 0;
  Nanoseconds begin = 0;
  bool has_counters = false;
  bool has_stretches = false;
  /// Gives its adopted trace, or its stretches one by one, and then nothing.
  std::function<std::optional<FoldedTrace>()> next_trace;
  /// Its events, with the run's counters. Used only if timestamps are kept.
  std::function<void(EventSink&)> feed;
  /// Adopted. Used only if timestamps are not kept.
  std::vector<RoundSeries> rounds;
};

/// Collective. Merges the ranks' traces in a tree, and rank 0 writes the file. The recordings ascend, within
/// a rank and from rank to rank. Other ranks need only the regions and counters of `definitions`, which is
/// stored last, so that the recordings may still number communicators. Throws on at least one rank if it
/// fails.
void write(const std::filesystem::path& path, Team& team, const Definitions& definitions, TimingMode timing,
           std::span<const Recording> recordings);

}  // namespace tracefold::tfold
