#pragma once

#include "analysis/export/walk.hpp"
#include "model/support/progress.hpp"

namespace tracefold {

/// Reads an outline's passages again, and gives their events the times and the fates that a walk found.
struct Retelling {
  const OpenTrace& trace;
  const Selection& selection;
  Outline& outline;
  const Walk& walk;
  Progress& progress;

  void feed(std::uint32_t location, EventSink& sink) const;
};

}  // namespace tracefold
