// RFC 4180: a line of titles, commas, CR LF, and quotes where they are needed.
#include <fmt/format.h>

#include "analysis/report/file_table.hpp"
#include "analysis/report/records.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace tracefold::reporting {
namespace {

void append_field(std::string& line, std::string_view text) {
  const bool is_quoted = text.find_first_of(",\"\r\n") != std::string_view::npos;
  if (is_quoted) line += '"';
  // A spreadsheet would run it as a formula. A leading apostrophe gets one too, so that it can be undone.
  if (text.find_first_of("=+-@'\r\n") == 0) line += '\'';
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\"\r\n"), text.size());
    line += printable(text.substr(0, end));
    if (end < text.size()) line.append(text[end] == '"' ? 2 : 1, text[end]);
  }
  if (is_quoted) line += '"';
}

void append_value(std::string& line, const Record::Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) append_field(line, *text);
  if (const auto* flag = std::get_if<bool>(&value)) line += *flag ? "true" : "false";
  if (const auto* count = std::get_if<std::uint64_t>(&value)) line += std::to_string(*count);
  if (const auto* number = std::get_if<double>(&value)) line += fmt::format("{}", *number);
  if (const auto* path = std::get_if<std::vector<std::string>>(&value))
    append_field(line, joined(*path, " > "));
}

void write_line(std::ostream& out, const Record& record, bool has_titles) {
  std::string line;
  for (const Entry& entry : record.entries()) {
    if (&entry != record.entries().data()) line += ',';
    has_titles ? append_field(line, entry.column) : append_value(line, entry.value);
  }
  out << line << "\r\n";
}

void require_data(bool is_there, const Report& report, std::span<const std::string> reasons) {
  if (!is_there) throw Error{printable(report.mpi.source + ": it lacks that table. " + joined(reasons, " "))};
}

void write_profile(std::ostream& out, const Report& report, const View& view) {
  const Sheet sheet{report.definitions, report.profile, view.layout};
  require_data(!sheet.rows().empty(), report, std::array{std::string{"It has no regions."}});
  if (view.by_rank) {
    require_data(report.profile.certainty_by_rank(kVisits) != Certainty::Unknown, report,
                 report.profile.doubts());
    return write_records(out, rank_records(report, sheet, view.metrics));
  }
  const Records totals = total_records(report, sheet, view.metrics);
  const Records spreads = spread_records(report, sheet);
  write_records(out, {totals.count, [&](Record& record, std::size_t row) {
                        totals.fill(record, row);
                        spreads.fill(record, row);
                      }});
}

}  // namespace

void write_records(std::ostream& out, const Records& records) {
  Record record;
  records.fill(record, 0);
  write_line(out, record, true);
  for (std::size_t row = 0; row < records.count && out; ++row) {
    record.rewind();
    records.fill(record, row);
    write_line(out, record, false);
  }
}

void write_csv(std::ostream& out, const Report& report, const View& view, CsvTable table) {
  const MpiSummary& mpi = report.mpi;
  if (table == CsvTable::MpiRanks)
    require_data(mpi.empty() || !mpi.by_rank.empty(), report, report.profile.doubts());
  if (table == CsvTable::MpiMatrix || table == CsvTable::MpiSizes)
    require_data(mpi.empty() || mpi.knows_messages, report, mpi.notes);
  switch (table) {
    case CsvTable::Profile: return write_profile(out, report, view);
    case CsvTable::MpiRanks: return write_records(out, share_records(mpi));
    case CsvTable::MpiSites: return write_records(out, site_records(mpi));
    case CsvTable::MpiMatrix: return write_records(out, matrix_records(mpi.matrix));
    case CsvTable::MpiSizes: return write_records(out, size_records(mpi));
    case CsvTable::Files: return write_records(out, file_records(report.definitions));
  }
}

}  // namespace tracefold::reporting
