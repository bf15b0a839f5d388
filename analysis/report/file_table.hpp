// The part of a report on files, and the notes on how I/O and samples were recorded.
#pragma once

#include "analysis/report/records.hpp"

namespace tracefold::reporting {

/// Those with the most time first. `definitions` must outlive them.
Records file_records(const Definitions& definitions);

/// Nothing for a run without files.
void write_file_text(std::ostream& out, const Definitions& definitions, std::size_t limit);

/// What a reader has to know about the figures of regions. `flat` is the report's.
std::vector<std::string> notes_on_regions(const Definitions& definitions, const Sheet& flat);

}  // namespace tracefold::reporting
