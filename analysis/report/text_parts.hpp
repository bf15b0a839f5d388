// What the sentences and tables of a report share.
#pragma once

#include <ostream>

#include "analysis/report/mpi_summary.hpp"
#include "analysis/report/sheet.hpp"

namespace tracefold::reporting {

inline constexpr std::array<std::string_view, Traffic::kKinds> kTrafficVerbs{"sent", "received", "put",
                                                                             "got",  "read",     "written"};

std::string time_text(Sum time);
/// "12.3%"
std::string percent_text(Sum part, Sum whole);
/// "1 call", "1,000 calls"
std::string counted(std::uint64_t count, std::string_view noun);
/// "512 B to under 1.00 KiB"
std::string range_text(const SizeClass& sizes);
/// The line after a table that shows only some of its rows.
void write_more(std::ostream& out, std::size_t shown, std::size_t all, std::string_view noun);

/// By rank: that of its longest thread.
std::vector<Nanoseconds> wall_times(const Definitions& definitions);
Sum all_time(const Sheet& sheet);
SizeClass all_messages(const MpiSummary& mpi);

/// Up to `rows` in each table.
void write_mpi_text(std::ostream& out, const MpiSummary& mpi, const Definitions& definitions,
                    std::size_t rows);

}  // namespace tracefold::reporting
