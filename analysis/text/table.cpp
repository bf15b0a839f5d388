#include "analysis/text/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/text/places.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold {

void write_table(std::ostream& out, const Table& rows) {
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      out << fmt::format("{:>{}}  ", row[column], widths[column]);
    out << row.back() << '\n';
  }
}

void write_wrapped(std::ostream& out, const std::string& text, std::size_t first_indent, std::size_t indent) {
  constexpr std::size_t kWidth = 100;
  std::string line(first_indent, ' ');
  const char* gap = "";
  for (const std::string& word : split_list(text, ' ')) {
    if (*gap != '\0' && line.size() + 1 + word.size() > kWidth) {
      out << std::exchange(line, std::string(indent, ' ')) << '\n';
      gap = "";
    }
    line.append(std::exchange(gap, " ")).append(word);
  }
  out << line << '\n';
}

std::string share_text(std::uint64_t part, std::uint64_t whole) {
  return fmt::format("{:.1f}%",
                     whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string label_of(const Region& region) {
  if (region.line == 0) return printable(region.name);
  return printable(fmt::format("{}  ({}:{})", region.name, without_folders(region.file), region.line));
}

std::string headline_of(const Definitions& definitions) {
  const std::size_t ranks = definitions.processes.size();
  std::string text = fmt::format("{}: {} rank{}", printable(joined(definitions.run.command, " ")), ranks,
                                 ranks == 1 ? "" : "s");
  if (definitions.locations.size() > ranks) text += fmt::format(", {} threads", definitions.locations.size());
  return text + ", " + duration_text(to_seconds(definitions.wall_time()));
}

void write_warnings(std::ostream& out, const RunFacts& run) {
  if (!run.complete) out << "The run's data is NOT COMPLETE.\n";
  for (const std::string& warning : run.warnings) out << "warning: " << printable(warning) << '\n';
}

}  // namespace tracefold
