// The options that choose a part of a run.
#pragma once

#include "analysis/export/selection.hpp"
#include "cli/command.hpp"
#include "model/definitions.hpp"

namespace tracefold::cli {

class SelectionOptions {
 public:
  /// Checks --ranks, --from and --to-time as far as that is possible without the run.
  explicit SelectionOptions(const Arguments& arguments);

  [[nodiscard]] bool any() const { return !rank_ranges_.empty() || from_ || to_; }
  /// Throws if the run has no such ranks or times.
  [[nodiscard]] Selection applied_to(const Definitions& definitions) const;

 private:
  std::vector<std::pair<std::uint32_t, std::uint32_t>> rank_ranges_;
  std::optional<Nanoseconds> from_;  ///< Since the start of the run.
  std::optional<Nanoseconds> to_;
};

}  // namespace tracefold::cli
