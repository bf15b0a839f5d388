// From a profile: how large the traces of that run would be, and a filter that makes them smaller.
#pragma once

#include <optional>
#include <ostream>

#include "analysis/score/sizes.hpp"
#include "format/filter/filter.hpp"

namespace tracefold {

enum class ScoreGroup : std::uint8_t { Mpi, PathToMpi, Function, User, Other };
inline constexpr std::size_t kScoreGroups = static_cast<std::size_t>(ScoreGroup::Other) + 1;

struct ScoredRegion {
  RegionId region = 0;
  ScoreGroup group = ScoreGroup::Other;
  std::uint64_t visits = 0;
  std::uint64_t most_visits = 0;  ///< On one rank.
  Nanoseconds inclusive = 0;
  Nanoseconds exclusive = 0;
};

struct FilterEffect {
  std::string file;  ///< Empty if the filter is only proposed, and was not written.
  bool is_proposed = false;
  std::vector<bool> excluded;  ///< By region.
  SizeEstimate sizes;
  std::optional<Overhead> overhead;  ///< Of the worst rank.
};

struct Score {
  RunVisits run;
  SizeEstimate sizes;
  std::vector<ScoredRegion> regions;  ///< Those visited, by falling size.
  FilterEffect filter;
};

/// Without the filter.
Score score_of(RunVisits run);

/// The functions that were muted, and the hot, short ones that are not on a path to MPI; but none whose name
/// would exclude another region with it.
std::vector<const Region*> proposed_exclusions(const Score& score);

FilterEffect effect_of(const Filter& filter, const Score& score);

/// Shows the first `limit` regions.
void write_text(std::ostream& out, const Score& score, std::size_t limit);
void write_json(std::ostream& out, const Score& score);

}  // namespace tracefold
