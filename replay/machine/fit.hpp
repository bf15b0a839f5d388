// From what calibration has timed to a machine. Times are nanoseconds.
#pragma once

#include <string>

#include "replay/machine/machine.hpp"

namespace tracefold::predict {

/// Of messages of one size.
struct SizeTimes {
  std::int64_t bytes = 0;
  double one_way = 0;
  double exchange = 0;
  double stream = 0;  ///< For each of a row of messages in one direction, after the first.
  // Inside the calls of a side that computes for longer than the message takes.
  double sending = 0;
  double receiving = 0;
  double cold_exchange = 0;  ///< After computing on other data; 0 for sizes that no cache holds anyway.
};

struct LinkTimes {
  std::int64_t eager_limit = kNoLimit;
  std::int64_t acknowledged_above = kNoLimit;
  std::vector<SizeTimes> sizes;  ///< In rising order, from 0.
  double spread = 0;             ///< How much repeats of a one-way time differed, as a share of it.
};

struct Calibration {
  std::string library;
  std::string host;
  std::string date;
  std::int64_t ranks = 2;
  std::int64_t nodes = 1;
  std::uint32_t ranks_per_node = 2;
  LinkTimes network;
  std::optional<LinkTimes> within_node;
  Curve copy;
  double poll = 0;
  double piece = 0;
  double connect_delay = 0;
  std::array<Curve, kPatternNames.size()> collectives;  ///< Of all ranks, by the size of a block.
  std::vector<std::string> warnings;
};

/// Ranks that wait for a core, as under a quota, take time slices for a collective. Says whether it was so.
bool drop_disturbed_collectives(Calibration& calibration);

Link fit_link(const LinkTimes& times);
Machine fit_machine(const Calibration& calibration);

/// Of a model against what was timed, as shares of that. `typical` is the root mean square.
struct FitError {
  double typical = 0;
  double worst = 0;
};
FitError one_way_error(const Link& link, const LinkTimes& times);
FitError exchange_error(const Link& link, const LinkTimes& times);

/// The classic figures: for small messages, but G for the largest.
struct LogGp {
  double latency = 0;
  double overhead = 0;
  double gap = 0;
  double gap_per_byte = 0;
};
LogGp log_gp_of(const Link& link);

}  // namespace tracefold::predict
