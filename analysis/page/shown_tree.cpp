#include "analysis/page/shown_tree.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/events/mpi_time.hpp"

namespace tracefold::page {

ShownTree shown_tree(const Definitions& definitions, const reporting::RunProfile& profile,
                     std::size_t most_paths, RegionTable& regions) {
  const CallTree& tree = profile.tree();
  const reporting::Values times = profile.total(reporting::kTime, reporting::Scope::Inclusive);
  std::vector<PathId> by_time(tree.size() - 1);
  std::iota(by_time.begin(), by_time.end(), 1);
  std::ranges::stable_sort(by_time, std::greater{}, [&times](PathId path) { return times[path]; });
  by_time.resize(std::min(by_time.size(), most_paths));
  std::vector<bool> is_kept(tree.size());
  is_kept[CallTree::kTop] = true;
  for (const PathId path : by_time) {
    // The regions with the most time get the first colours.
    regions.index_of(definitions.regions[tree[path].region], is_mpi_time(definitions, tree, path));
    is_kept[path] = true;
  }

  ShownTree shown;
  CallTree cut;
  std::vector<PathId> in_cut(tree.size());
  std::vector<PathId> kept_above(tree.size());  ///< In `cut`: the path itself, or its nearest kept caller.
  for (PathId path = 1; path < tree.size(); ++path) {
    const PathId above = kept_above[tree[path].parent];
    const Region& region = definitions.regions[tree[path].region];
    const bool is_in_mpi = is_mpi_time(definitions, tree, path);
    is_kept[path] = is_kept[path] && is_kept[tree[path].parent];
    in_cut[path] = cut.child(above, is_kept[path] ? regions.index_of(region, is_in_mpi)
                                                  : regions.index_of_smaller(region, is_in_mpi));
    kept_above[path] = is_kept[path] ? in_cut[path] : above;
    shown.joined += is_kept[path] ? 0U : 1U;
  }

  std::vector<std::uint32_t> rows(cut.size(), kNone);
  for (const auto [path, depth] : cut.preorder()) {
    rows[path] = static_cast<std::uint32_t>(shown.rows.size());
    shown.rows.push_back({rows[cut[path].parent], cut[path].region});
  }
  for (const PathId path : in_cut) shown.row_of.push_back(rows[path]);
  return shown;
}

}  // namespace tracefold::page
