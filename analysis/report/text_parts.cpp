#include "analysis/report/text_parts.hpp"

#include <fmt/format.h>

#include "analysis/text/units.hpp"

namespace tracefold::reporting {

std::string time_text(Sum time) { return duration_text(seconds_of(time)); }

std::string percent_text(Sum part, Sum whole) {
  return fmt::format("{:.1f}%",
                     whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string range_text(const SizeClass& sizes) {
  if (sizes.least == sizes.most) return size_text(sizes.least);
  return fmt::format("{} to under {}", size_text(sizes.least),
                     size_text(std::max(sizes.most, sizes.most + 1)));
}

void write_more(std::ostream& out, std::size_t shown, std::size_t all, std::string_view noun) {
  if (all > shown)
    out << fmt::format("... and {}; --top 0 shows all\n", counted(all - shown, "more " + std::string{noun}));
}

std::vector<Nanoseconds> wall_times(const Definitions& definitions) {
  std::vector<Nanoseconds> times(definitions.processes.size());
  for (const Location& location : definitions.locations)
    times[location.rank] = std::max(times[location.rank], location.duration);
  return times;
}

Sum all_time(const Sheet& sheet) {
  Sum time = 0;
  for (std::size_t row = 0; row < sheet.rows().size(); ++row)
    time += sheet.totals().at(row, kTime, Scope::Exclusive);
  return time;
}

SizeClass all_messages(const MpiSummary& mpi) {
  SizeClass all{0, UINT64_MAX};
  for (const SizeClass& sizes : mpi.sizes) {
    all.messages += sizes.messages;
    all.bytes += sizes.bytes;
  }
  return all;
}

}  // namespace tracefold::reporting
