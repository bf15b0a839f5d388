// The regions of OpenMP's constructs, one for each place in the code.
#pragma once

#include "runtime/hooks/described_region.hpp"

namespace tracefold::openmp {

enum class Construct : std::uint8_t {
  Parallel,
  Loop,
  Sections,
  Workshare,
  Single,
  Master,
  Barrier,
  ImplicitBarrier,
  Critical,
  CriticalBlock,
  Ordered,
  OrderedBlock,
  CreateTask,
  Task,
  UntiedTask,
  TaskWait,
  TaskGroup,
};

/// `code` is a return address, or a function's start plus 1.
const DescribedRegion& region_of(Construct construct, Word code) noexcept;

}  // namespace tracefold::openmp
