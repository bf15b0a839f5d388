// The calls and arguments of a folded trace: all of it but its members and its statistics.
#pragma once

#include "compression/folded_trace.hpp"
#include "format/tfold/allowance.hpp"
#include "format/tfold/numbers.hpp"
#include "model/definitions.hpp"

namespace tracefold::tfold {

/// What a field's lag takes while a member is expanded.
std::size_t memory_to_expand(const Field::Form& form);

/// The trace is sealed. If `definitions` has all processes, peers are also tried as plain ranks.
void encode_graph(NumberSink& out, const FoldedTrace& trace, const Definitions& definitions);

/// Fills in the nodes of a trace that has its members. Checks every reference, so that it is safe to walk.
void decode_graph(ByteSpan bytes, const Definitions& definitions, FoldedTrace& trace, Allowance& allowance);

}  // namespace tracefold::tfold
