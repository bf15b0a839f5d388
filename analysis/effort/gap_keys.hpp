// Finds the effort region that each edge of a folded trace lies in, without expanding the trace.
#pragma once

#include <vector>

#include "analysis/effort/call_kinds.hpp"
#include "analysis/effort/region_key.hpp"
#include "compression/folded_trace.hpp"

namespace tracefold::effort {

/// An edge that can be reached from different borders, or that leads to different ones, has kSeveral there.
/// Its histogram does not say which took how long.
class GapKeys {
 public:
  GapKeys(const FoldedTrace& trace, const CallKinds& kinds);

  /// False inside MPI and markers.
  [[nodiscard]] bool is_work(std::uint32_t node) const { return is_work_[node]; }
  [[nodiscard]] RegionKey key_of(std::uint32_t node, std::uint32_t step, const Edge& edge) const;

 private:
  /// Carries a value along links between points, and makes it `several` where different ones meet.
  class Flood {
   public:
    void set(std::size_t point, const Border& value);
    void link(std::size_t from, std::size_t to) { links_.emplace_back(from, to); }
    void spread();
    [[nodiscard]] Border at(std::size_t point) const;

   private:
    std::vector<std::pair<std::size_t, std::size_t>> links_;
    std::vector<Border> values_;
    std::vector<bool> has_value_;
    std::vector<std::size_t> changed_;
  };

  // Step 0 is the way into a node, and the point before it is the way out.
  [[nodiscard]] std::size_t before(std::uint32_t node, std::uint32_t step) const {
    return 2 * (first_step_[node] + step);
  }
  [[nodiscard]] std::size_t after(std::uint32_t node, std::uint32_t step) const {
    return before(node, step) + 1;
  }
  void link(std::size_t from, std::size_t to);
  void link_call(const FoldedTrace& trace, const CallKinds& kinds, std::uint32_t node, std::uint32_t step);

  std::vector<std::size_t> first_step_;  ///< By node, like the next two.
  std::vector<bool> is_work_;
  std::vector<bool> has_borders_;
  Flood from_;
  Flood to_;  ///< Flows backwards.
  Flood phase_;
};

}  // namespace tracefold::effort
