#include "analysis/report/file_table.hpp"

#include <algorithm>

#include "analysis/report/text_parts.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

bool is_below_mpi(const FileTotals& file) { return file.layer == IoLayer::BelowMpiIo; }

struct FileRow {
  const FileTotals* file;
  const FileTotals* below;  ///< What the MPI library did for it, or null.
};

std::vector<FileRow> file_rows(const std::vector<FileTotals>& files) {
  std::vector<FileRow> rows;
  for (const FileTotals& file : files) {
    const bool follows_its_call = is_below_mpi(file) && !rows.empty() &&
                                  rows.back().file->path == file.path &&
                                  rows.back().file->layer == IoLayer::MpiIo;
    if (follows_its_call) rows.back().below = &file;
    if (!is_below_mpi(file)) rows.push_back({&file, nullptr});
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const FileRow& row) { return row.file->work.time(); });
  return rows;
}

std::vector<std::string> file_cells(const FileTotals& file, std::string name) {
  const FileWork& work = file.work;
  const auto size = [](std::uint64_t calls, std::uint64_t bytes) {
    return calls == 0 ? "-" : size_text(bytes);
  };
  const auto count = [](std::uint64_t calls) { return calls == 0 ? "-" : count_text(calls); };
  return {time_text(work.time()),
          time_text(file.slowest),
          count_text(file.ranks),
          count(work.opens),
          size(work.reads, work.bytes_read),
          count(work.reads),
          size(work.writes, work.bytes_written),
          count(work.writes),
          is_below_mpi(file) ? "" : std::string{name_of(file.layer)},
          std::move(name)};
}

}  // namespace

Records file_records(const Definitions& definitions) {
  std::vector<FileRow> rows = file_rows(definitions.run.files);
  const std::size_t count = rows.size();
  return {count, [rows = std::move(rows)](Record& record, std::size_t row) {
            const FileTotals none;
            const FileTotals& file = row < rows.size() ? *rows[row].file : none;
            const FileTotals* const below = row < rows.size() ? rows[row].below : nullptr;
            const FileWork& work = file.work;
            record.put({"path"}, file.path);
            record.put({"interface"}, std::string{name_of(file.layer)});
            record.put({"ranks"}, std::uint64_t{file.ranks});
            record.put({"opens"}, work.opens);
            record.put({"reads"}, work.reads);
            record.put({"writes"}, work.writes);
            record.put({"bytes_read"}, work.bytes_read);
            record.put({"bytes_written"}, work.bytes_written);
            record.put({"seconds"}, to_seconds(work.time()));
            record.put({"read_seconds"}, to_seconds(work.read_time));
            record.put({"write_seconds"}, to_seconds(work.write_time));
            record.put({"slowest_rank_seconds"}, to_seconds(file.slowest));
            const FileWork inner = below != nullptr ? below->work : FileWork{};
            const auto put_inner = [&](std::string_view key, Record::Value value) {
              record.put({key}, below != nullptr ? std::move(value) : Record::Value{});
            };
            put_inner("library_reads", inner.reads);
            put_inner("library_writes", inner.writes);
            put_inner("library_read_bytes", inner.bytes_read);
            put_inner("library_written_bytes", inner.bytes_written);
            put_inner("library_seconds", to_seconds(inner.time()));
          }};
}

void write_file_text(std::ostream& out, const Definitions& definitions, std::size_t limit) {
  const std::vector<FileRow> rows = file_rows(definitions.run.files);
  if (rows.empty()) return;
  FileWork sum;
  for (const FileRow& row : rows) sum.add(row.file->work);
  out << "\nFile I/O: " << size_text(sum.bytes_read) << " read and " << size_text(sum.bytes_written)
      << " written in " << time_text(sum.time()) << '\n';
  Table table{{"time", "slowest", "ranks", "opens", "read", "calls", "written", "calls", "through", "file"}};
  for (const auto& [file, below] : std::span{rows}.first(std::min(limit, rows.size()))) {
    table.push_back(file_cells(*file, printable(file->path)));
    if (below != nullptr) table.push_back(file_cells(*below, "  within that, the MPI library's POSIX calls"));
  }
  write_table(out, table);
  write_more(out, limit, rows.size(), "file");
}

}  // namespace tracefold::reporting
