// A call tree cut down to what a page can hold.
#pragma once

#include <vector>

#include "analysis/page/region_table.hpp"
#include "analysis/report/run_profile.hpp"

namespace tracefold::page {

struct ShownTree {
  struct Row {
    std::uint32_t parent = kNone;
    std::uint32_t region = 0;  ///< In the page's table.
  };

  std::vector<Row> rows;              ///< In preorder.
  std::vector<std::uint32_t> row_of;  ///< By PathId.
  std::size_t joined = 0;             ///< The paths that have no row of their own.
};

/// Keeps the paths with the most time. Below each, the rest share a row for each kind of region, so that
/// all sums stay right.
ShownTree shown_tree(const Definitions& definitions, const reporting::RunProfile& profile,
                     std::size_t most_paths, RegionTable& regions);

}  // namespace tracefold::page
