#pragma once

#include <otf2/otf2.h>

#include "model/team.hpp"

/// The library leaves this type for its user to define.
struct OTF2_CollectiveContext {
  tracefold::Team* team;
};

namespace tracefold::otf2 {

/// The collective operations that the library needs in order to write in parallel.
const OTF2_CollectiveCallbacks& team_callbacks();

}  // namespace tracefold::otf2
