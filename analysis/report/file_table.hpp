// The part of a report on files.
#pragma once

#include "analysis/report/records.hpp"

namespace tracefold::reporting {

/// Those with the most time first. `definitions` must outlive them.
Records file_records(const Definitions& definitions);

/// Nothing for a run without files.
void write_file_text(std::ostream& out, const Definitions& definitions, std::size_t limit);

}  // namespace tracefold::reporting
