// The rows of a report's tables as named values, so that JSON and CSV have the same.
#pragma once

#include <functional>
#include <variant>

#include "analysis/report/output.hpp"

namespace tracefold::reporting {

struct Entry {
  /// Its keys in JSON, from the outside in.
  std::vector<std::string> keys;
  /// Its column in CSV.
  std::string column;
  /// The first stands for no value. The last is a call path: a list in JSON, and joined by " > " in CSV.
  std::variant<std::monostate, bool, std::uint64_t, double, std::string, std::vector<std::string>> value;
};

/// All records of a table have the same entries. The names are made only once, since a table can be long.
class Record {
 public:
  using Value = decltype(Entry::value);

  /// The column is named by the keys, joined by '_'.
  void put(std::initializer_list<std::string_view> keys, Value value) { put(keys, keys, std::move(value)); }
  void put(std::initializer_list<std::string_view> keys, std::initializer_list<std::string_view> column,
           Value value);
  /// Starts the next record.
  void rewind() { next_ = 0; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  std::size_t next_ = 0;
};

/// Calls `fill(record, row)` for a row, which has to put the same entries each time.
struct Records {
  std::size_t count = 0;
  std::function<void(Record& record, std::size_t row)> fill;
};

/// As CSV. It asks for row 0 even if there are no rows, for the titles.
void write_records(std::ostream& out, const Records& records);

// The arguments have to outlive the records.

/// Regions or call paths, summed over the ranks.
Records total_records(const Report& report, const Sheet& sheet, const DerivedMetrics& metrics);
/// For the same rows. No entry has a value where the ranks' are not known.
Records spread_records(const Report& report, const Sheet& sheet);
/// Each row for rank 0, then for rank 1, and so on.
Records rank_records(const Report& report, const Sheet& sheet, const DerivedMetrics& metrics);

// These may have no rows, and then still fill in a row 0, for its names.
Records share_records(const MpiSummary& mpi);
Records site_records(const MpiSummary& mpi);
Records matrix_records(const MessageMatrix& matrix);
Records size_records(const MpiSummary& mpi);

}  // namespace tracefold::reporting
