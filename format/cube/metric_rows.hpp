// The two members that hold a metric's values: ID.index lists the rows, and ID.data has them.
#pragma once

#include <set>

#include "format/cube/tar.hpp"
#include "format/ordered_reader.hpp"

namespace tracefold::cube {

struct MetricRows {
  std::vector<std::uint32_t> positions;  ///< In row_order().
  OrderedReader values;                  ///< For each of those, one for each location.
};

/// Throws unless both members fit each other and these counts. A metric that has neither has no rows.
MetricRows rows_of(const Members& members, unsigned metric, std::size_t calls, std::size_t locations);

/// Throws if there are values for any other metric than these.
void check_owners(const Members& members, const std::set<unsigned>& metrics);

}  // namespace tracefold::cube
