#pragma once

#include <map>

#include "replay/gap_reader.hpp"
#include "replay/times.hpp"

namespace tracefold::replay {

/// One thread's rounds of one rhythm, summed. All 0 if it has no part in that.
struct RoundTotals {
  double rounds = 0;
  double own = 0;
  double measured = 0;
  double spinning = 0;  ///< In and between the polls that do nothing but wait.
  /// How much the time between other repeated polls varies with their number: its deviation, times the
  /// rounds.
  double uneven_polling = 0;
};

/// What one thread's recorded times add up to. Finding it reads the thread's events once.
struct Survey {
  /// Histograms are shared between ranks; this gives the thread its own exact total.
  double factor = 1;
  RankTimes times;
  SiteTable sites;
  std::vector<RoundTotals> rhythms;           ///< For each of the file's.
  std::map<RoundKey, std::size_t> rhythm_of;  ///< Those that the thread has a part in.
};

Survey survey(const tfold::Reader& file, std::uint32_t location, const Options& options);

}  // namespace tracefold::replay
