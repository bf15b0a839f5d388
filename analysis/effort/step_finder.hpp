// Finds each rank's step loop in a stored trace.
#pragma once

#include <map>
#include <memory>

#include "analysis/effort/step_loop.hpp"
#include "model/stream.hpp"

namespace tracefold {
namespace tfold {
class Reader;
}

namespace effort {

/// One rank in the middle chooses freely, and the others follow it where they can. So noise in the times
/// does not make ranks choose differently.
class StepFinder {
 public:
  StepFinder(EventSource& source, const CallKinds& kinds);

  /// Null if it has none.
  std::shared_ptr<const StepLoop> loop_of(std::uint32_t location);

 private:
  using Found = std::shared_ptr<const StepLoop>;

  Found find_in_file(std::uint32_t location);
  Found find_by_folding(std::uint32_t location);
  [[nodiscard]] Found find_in(const Flow& flow) const;
  std::uint32_t first_alike(const FoldedTrace& trace, std::uint32_t location);

  EventSource& source_;
  const tfold::Reader* file_;
  const CallKinds& kinds_;
  Found model_;
  std::map<std::uint32_t, Found> found_;          ///< By location, for those that others may ask for.
  std::map<std::uint32_t, std::uint32_t> alike_;  ///< By location: the first that takes the same way.
};

}  // namespace effort
}  // namespace tracefold
