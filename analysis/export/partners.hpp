#pragma once

#include "analysis/export/selection.hpp"
#include "analysis/messages/peers.hpp"

namespace tracefold {

/// Which of the selected ranks an operation involves.
class Partners {
 public:
  struct Members {
    std::uint32_t selected = 0;
    bool has_others = false;
  };

  Partners(const Definitions& definitions, const Selection& selection)
      : definitions_{definitions}, selection_{selection} {}

  /// Whom `rank` means by `peer`. kNone unless it is a selected rank.
  std::uint32_t world_rank(std::uint32_t rank, std::int64_t comm, std::int64_t peer);
  [[nodiscard]] Members members_of(CommId comm) const;

 private:
  const Definitions& definitions_;
  const Selection& selection_;
  Peers peers_{definitions_};
};

}  // namespace tracefold
