// The program's own counters and parameters in a report, by region.
#pragma once

#include "analysis/report/records.hpp"

namespace tracefold::reporting {

// The report has to outlive the records.
Records user_counter_records(const Report& report);
Records parameter_records(const Report& report);

/// The sums of one of the program's counters, by row of a sheet.
struct UserCounterColumn {
  std::string name;
  std::vector<double> inclusive;
  std::vector<double> exclusive;
};
/// Without those that have the name of a counter that is read at every event.
std::vector<UserCounterColumn> user_counter_columns(const Report& report, const Sheet& sheet);

/// Up to `rows` in each table.
void write_annotations_text(std::ostream& out, const Report& report, std::size_t rows);

}  // namespace tracefold::reporting
