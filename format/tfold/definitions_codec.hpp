// Definitions as bytes, in files and between ranks.
#pragma once

#include "model/bytes.hpp"
#include "model/definitions.hpp"

namespace tracefold::tfold {

void put_ranks(ByteWriter& out, const RankList& ranks);
RankList get_ranks(ByteReader& in);

/// The part that is the same whenever a program does the same: names, communicators, who ran.
void put_definitions(ByteWriter& out, const Definitions& definitions);
Definitions get_definitions(ByteReader& in);

/// The part that belongs to one run: command, hosts, clocks, warnings.
void put_run(ByteWriter& out, const Definitions& definitions);
void get_run(ByteReader& in, Definitions& definitions);

/// Both parts.
Bytes pack(const Definitions& definitions);
Definitions unpack_definitions(ByteSpan bytes);

}  // namespace tracefold::tfold
