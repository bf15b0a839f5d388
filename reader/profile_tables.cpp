// The report's records as rows.
#include "analysis/report/file_table.hpp"
#include "analysis/report/records.hpp"
#include "model/support/text.hpp"
#include "reader/tables.hpp"

namespace tracefold::reading {
namespace {

using reporting::Sheet;

/// As in CSV. But counters are as in JSON, so that no field depends on which other names are taken.
std::string column_of(const reporting::Entry& entry) {
  return entry.keys.front().ends_with("counters") ? joined(entry.keys, ".") : entry.column;
}

/// A sheet and its records, which refer to it.
struct SheetRecords {
  Sheet sheet;
  reporting::DerivedMetrics no_metrics;
  std::vector<reporting::Records> parts;  ///< Side by side.
  reporting::Record record;
  std::vector<std::string> columns;

  SheetRecords(const Report& report, Sheet::Layout layout)
      : sheet{report.definitions, report.profile, layout} {}

  void put(RowBlock& block, std::size_t row) {
    record.rewind();
    for (const reporting::Records& part : parts) part.fill(record, row);
    const std::vector<reporting::Entry>& entries = record.entries();
    while (columns.size() < entries.size()) columns.push_back(column_of(entries[columns.size()]));
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const reporting::Record::Value& value = entries[i].value;
      if (std::holds_alternative<std::monostate>(value)) block.unknown(columns[i]);
      if (const auto* text = std::get_if<std::string>(&value)) block.text(columns[i], block.kept(*text));
      if (const auto* flag = std::get_if<bool>(&value)) block.flag(columns[i], *flag);
      if (const auto* count = std::get_if<std::uint64_t>(&value)) block.unsigned_integer(columns[i], *count);
      if (const auto* number = std::get_if<double>(&value)) block.real(columns[i], *number);
    }
  }
};

Table rows_of(const std::shared_ptr<SheetRecords>& records, std::size_t first, std::size_t count) {
  return std::make_unique<NumberedRows>(
      first, first + count, [records](RowBlock& block, std::size_t row) { records->put(block, row); });
}

}  // namespace

Table profile_table(OpenRun& run, Sheet::Layout layout) {
  const Report& report = run.report();
  const auto records = std::make_shared<SheetRecords>(report, layout);
  records->parts = {total_records(report, records->sheet, records->no_metrics),
                    spread_records(report, records->sheet)};
  return rows_of(records, 0, records->sheet.rows().size());
}

Table profile_table_by_rank(OpenRun& run, Sheet::Layout layout, const ThreadChoice& choice) {
  const Report& report = run.report();
  const std::string& file = report.mpi.source;
  choice.check_rank(report.definitions, file);
  if (report.profile.certainty_by_rank(reporting::kVisits) == reporting::Certainty::Unknown)
    throw Error{file + ": it lacks that table. " + joined(report.profile.doubts(), " ")};
  const auto records = std::make_shared<SheetRecords>(report, layout);
  records->parts = {rank_records(report, records->sheet, records->no_metrics)};
  const std::size_t rows = records->sheet.rows().size();
  return choice.rank ? rows_of(records, static_cast<std::size_t>(*choice.rank) * rows, rows)
                     : rows_of(records, 0, records->parts.front().count);
}

Table note_table(OpenRun& run) {
  const Report& report = run.report();
  std::vector<std::string> notes = report.profile.doubts();
  const Sheet flat{report.definitions, report.profile, Sheet::Layout::Flat};
  for (std::string& note : notes_on_regions(report.definitions, flat)) notes.push_back(std::move(note));
  return text_table(std::move(notes));
}

}  // namespace tracefold::reading
