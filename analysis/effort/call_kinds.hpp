// What a visit of each region means for effort.
#pragma once

#include <vector>

#include "model/definitions.hpp"

namespace tracefold::effort {

/// All but Work are no effort, and those from Wait on are borders.
enum class CallKind : std::uint8_t {
  Work,
  Mpi,
  Poll,
  Wait,     ///< Also the collectives that let some ranks go on early.
  Meeting,  ///< A collective that no rank leaves before all have come.
  Init,     ///< What comes before it is no effort.
  Progress,
  Phase,
  SurplusPhase,  ///< Of a program that has too many to list.
};

constexpr bool is_border(CallKind kind) { return kind >= CallKind::Wait; }

/// Goes by the name and not by what a call did, so that ranks at a wall have the same regions as the others.
CallKind kind_of(const Region& region);

class CallKinds {
 public:
  explicit CallKinds(const Definitions& definitions);

  CallKind operator[](RegionId region) const { return kinds_[region]; }
  [[nodiscard]] bool has_progress() const { return has_progress_; }
  [[nodiscard]] bool has_phases() const { return phases_ > 0; }

 private:
  std::vector<CallKind> kinds_;
  bool has_progress_ = false;
  std::size_t phases_ = 0;
};

}  // namespace tracefold::effort
