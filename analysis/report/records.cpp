#include "analysis/report/records.hpp"

#include <algorithm>
#include <memory>

#include "analysis/report/annotation_output.hpp"
#include "analysis/report/kernel_share.hpp"
#include "analysis/report/text_parts.hpp"

namespace tracefold::reporting {
namespace {

using Value = Record::Value;

Value whole(Sum number) { return static_cast<std::uint64_t>(number); }
Value if_known(bool is_known, Value value) { return is_known ? std::move(value) : Value{}; }
Value quotient(double part, double all) { return all == 0 ? Value{} : Value{part / all}; }
Value value_of(Metric metric, Sum value) { return metric == kTime ? Value{seconds_of(value)} : whole(value); }

void put_place(Record& record, const Definitions& definitions, const Sheet& sheet, std::size_t row) {
  const Sheet::Row& place = sheet.rows()[row];
  const Region& region = definitions.regions[place.region];
  if (sheet.layout() == Sheet::Layout::Tree) {
    record.put({"id"}, whole(row));
    record.put({"parent"}, if_known(place.parent != kNone, whole(place.parent)));
    record.put({"depth"}, whole(place.depth));
  }
  record.put({"name"}, region.name);
  record.put({"paradigm"}, std::string{name_of(region.paradigm)});
  record.put({"file"}, region.file);
  record.put({"line"}, whole(region.line));
  record.put({"muted"}, definitions.run.intrusion.muting_of(place.region) != nullptr);
}

void put_figures(Record& record, const Definitions& definitions, const Figures& figures, std::size_t row,
                 const DerivedMetrics& metrics) {
  static const std::array<std::string, Traffic::kKinds> inclusive_bytes = [] {
    std::array<std::string, Traffic::kKinds> names;
    for (std::size_t kind = 0; kind < names.size(); ++kind)
      names[kind] = "inclusive_" + std::string{Traffic::kNames[kind]};
    return names;
  }();
  const auto figure = [&](Metric metric, Scope scope) {
    const Sum sum = figures.at(row, metric, scope);
    return if_known(figures.knows(metric),
                    is_real(definitions, metric) ? Value{real_value(sum)} : value_of(metric, sum));
  };
  record.put({"visits"}, figure(kVisits, Scope::Exclusive));
  record.put({"inclusive_seconds"}, figure(kTime, Scope::Inclusive));
  record.put({"exclusive_seconds"}, figure(kTime, Scope::Exclusive));
  for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind)
    record.put({Traffic::kNames[kind]}, figure(kFirstBytes + kind, Scope::Exclusive));
  record.put({"inclusive_visits"}, figure(kVisits, Scope::Inclusive));
  for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind)
    record.put({inclusive_bytes[kind]}, figure(kFirstBytes + kind, Scope::Inclusive));
  if (const std::optional<OsMetrics> os = OsMetrics::of(definitions)) {
    const auto seconds = [&](Metric metric, Scope scope) {
      return if_known(figures.knows(metric), seconds_of(figures.at(row, metric, scope)));
    };
    record.put({"blocked_seconds"}, seconds(os->blocked, Scope::Inclusive));
    record.put({"preempted_seconds"}, seconds(os->preempted, Scope::Inclusive));
    record.put({"exclusive_blocked_seconds"}, seconds(os->blocked, Scope::Exclusive));
    record.put({"exclusive_preempted_seconds"}, seconds(os->preempted, Scope::Exclusive));
    record.put({"page_faults"}, figure(os->faults, Scope::Inclusive));
    record.put({"migrations"}, figure(os->migrations, Scope::Inclusive));
  }
  for (std::size_t i = 0; i < definitions.counters.size(); ++i) {
    const std::string& name = definitions.counters[i];
    record.put({"counters", name}, {"inclusive", name}, figure(kFirstCounter + i, Scope::Inclusive));
    record.put({"exclusive_counters", name}, {"exclusive", name},
               figure(kFirstCounter + i, Scope::Exclusive));
  }
  for (const auto& [scope, word] :
       {std::pair{Scope::Inclusive, "inclusive"}, std::pair{Scope::Exclusive, "exclusive"}}) {
    const std::vector<std::optional<double>> values = metrics.at(figures, row, scope);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string& name = metrics.names()[i];
      record.put({"metrics", name, word}, {word, name}, values[i] ? Value{*values[i]} : Value{});
    }
  }
}

void put_spread(Record& record, std::string_view name, Metric metric, const std::vector<Spread>& spreads,
                std::size_t row) {
  const bool is_known = !spreads.empty();
  const Spread spread = is_known ? spreads[row] : Spread{};
  record.put({name, "min"}, if_known(is_known, value_of(metric, spread.min)));
  record.put({name, "min_rank"}, if_known(is_known && spread.min_rank != kNone, whole(spread.min_rank)));
  record.put({name, "mean"}, if_known(is_known, metric == kTime ? spread.mean / 1e9 : spread.mean));
  record.put({name, "max"}, if_known(is_known, value_of(metric, spread.max)));
  record.put({name, "max_rank"}, if_known(is_known && spread.max_rank != kNone, whole(spread.max_rank)));
}

void put_estimated(Record& record, const RunProfile& profile) {
  record.put({"estimated"}, profile.certainty_by_rank(kTime) == Certainty::Estimated);
}

}  // namespace

void Record::put(std::initializer_list<std::string_view> keys, std::initializer_list<std::string_view> column,
                 Value value) {
  if (next_ == entries_.size()) {
    Entry& entry = entries_.emplace_back(Entry{{keys.begin(), keys.end()}});
    for (const std::string_view word : column)
      entry.column.append(entry.column.empty() ? "" : "_").append(word);
    // A counter may be called "seconds".
    while (std::ranges::count(entries_, entry.column, &Entry::column) > 1) entry.column += '_';
  }
  entries_[next_++].value = std::move(value);
}

Records total_records(const Report& report, const Sheet& sheet, const DerivedMetrics& metrics) {
  return {sheet.rows().size(),
          [&, columns = user_counter_columns(report, sheet)](Record& record, std::size_t row) {
            put_place(record, report.definitions, sheet, row);
            put_figures(record, report.definitions, sheet.totals(), row, metrics);
            for (const auto& [name, inclusive, exclusive] : columns) {
              record.put({"counters", name}, {"inclusive", name}, inclusive[row]);
              record.put({"exclusive_counters", name}, {"exclusive", name}, exclusive[row]);
            }
          }};
}

Records spread_records(const Report& report, const Sheet& sheet) {
  return {sheet.rows().size(),
          [&report, inclusive = sheet.spreads(kTime, Scope::Inclusive),
           exclusive = sheet.spreads(kTime, Scope::Exclusive),
           visits = sheet.spreads(kVisits, Scope::Exclusive)](Record& record, std::size_t row) {
            put_spread(record, "inclusive_seconds", kTime, inclusive, row);
            put_spread(record, "exclusive_seconds", kTime, exclusive, row);
            put_spread(record, "visits", kVisits, visits, row);
            put_estimated(record, report.profile);
          }};
}

Records rank_records(const Report& report, const Sheet& sheet, const DerivedMetrics& metrics) {
  const std::size_t rows = sheet.rows().size();
  return {rows * report.definitions.processes.size(),
          [&, rows, held = kNone, figures = Figures{}](Record& record, std::size_t index) mutable {
            const auto rank = static_cast<std::uint32_t>(index / rows);
            if (std::exchange(held, rank) != rank) figures = sheet.of_rank(rank);
            record.put({"rank"}, whole(rank));
            put_place(record, report.definitions, sheet, index % rows);
            put_figures(record, report.definitions, figures, index % rows, metrics);
            put_estimated(record, report.profile);
          }};
}

Records share_records(const MpiSummary& mpi) {
  return {mpi.by_rank.size(), [&mpi](Record& record, std::size_t rank) {
            const MpiShare own = rank < mpi.by_rank.size() ? mpi.by_rank[rank] : MpiShare{};
            record.put({"rank"}, whole(rank));
            record.put({"application_seconds"}, seconds_of(own.application));
            record.put({"mpi_seconds"}, seconds_of(own.mpi));
            record.put({"share"}, quotient(seconds_of(own.mpi), seconds_of(own.application)));
            record.put({"estimated"}, mpi.is_by_rank_estimated);
          }};
}

Records site_records(const MpiSummary& mpi) {
  return {
      mpi.sites.size(), [&mpi](Record& record, std::size_t row) {
        const CallSite site = row < mpi.sites.size() ? mpi.sites[row] : CallSite{};
        const double seconds = seconds_of(site.time);
        record.put({"function"}, site.function);
        record.put({"site"}, site.place);
        record.put({"caller"}, site.caller);
        record.put({"calls"}, site.calls);
        record.put({"mpi_seconds"}, seconds);
        record.put({"mpi_share"}, quotient(seconds, seconds_of(mpi.total.mpi)));
        record.put({"application_share"}, quotient(seconds, seconds_of(mpi.total.application)));
        record.put({"min_seconds"}, if_known(site.has_extremes, seconds_of(site.shortest)));
        record.put({"mean_seconds"}, quotient(seconds, static_cast<double>(site.calls)));
        record.put({"max_seconds"}, if_known(site.has_extremes, seconds_of(site.longest)));
        for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind) {
          const std::string_view verb = kTrafficVerbs[kind];
          const Sizes& sizes = site.sizes[kind];
          const std::uint64_t bytes = site.traffic.bytes[kind];
          record.put({verb, "bytes"}, bytes);
          record.put({verb, "count"}, if_known(mpi.knows_messages, sizes.count));
          record.put({verb, "min"}, if_known(sizes.count > 0, sizes.min));
          record.put({verb, "mean"}, quotient(static_cast<double>(bytes), static_cast<double>(sizes.count)));
          record.put({verb, "max"}, if_known(sizes.count > 0, sizes.max));
        }
      }};
}

Records matrix_records(const MessageMatrix& matrix) {
  return {matrix.cells().size(), [&matrix](Record& record, std::size_t row) {
            const MessageMatrix::Cell cell =
                row < matrix.cells().size() ? matrix.cells()[row] : MessageMatrix::Cell{};
            record.put({"sender"}, whole(cell.sender));
            record.put({"receiver"}, whole(cell.receiver));
            record.put({"ranks_per_block"}, whole(matrix.ranks_per_block()));
            record.put({"messages"}, cell.messages);
            record.put({"bytes"}, cell.bytes);
          }};
}

Records size_records(const MpiSummary& mpi) {
  return {mpi.sizes.size(), [&mpi](Record& record, std::size_t row) {
            const SizeClass sizes = row < mpi.sizes.size() ? mpi.sizes[row] : SizeClass{};
            record.put({"min_bytes"}, sizes.least);
            record.put({"max_bytes"}, sizes.most);
            record.put({"messages"}, sizes.messages);
            record.put({"bytes"}, sizes.bytes);
          }};
}

}  // namespace tracefold::reporting
