// The communicators of a run, and each process's own numbers for them. They are written as series, so that
// the rows and columns of a grid, or one copy for each step, take the same room however many there are.
#pragma once

#include "format/tfold/packet.hpp"
#include "model/definitions.hpp"

namespace tracefold::tfold {

void put_communicators(PacketWriter& out, const Definitions& definitions);
/// `definitions` has its processes.
void get_communicators(PacketReader& in, Definitions& definitions);

}  // namespace tracefold::tfold
