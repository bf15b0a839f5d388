// A comparison as JSON and CSV.
#include "analysis/compare/output.hpp"
#include "analysis/compare/run_output.hpp"
#include "analysis/report/object_writer.hpp"

namespace tracefold::comparing {
namespace {

using reporting::Record;
using reporting::Records;

/// A recursion would otherwise make the output grow with the square of its depth.
constexpr std::size_t kMostNamesInRecords = 200;
constexpr Pair<const char*> kSideKeys{"a", "b"};

Record::Value sum_value(const Measure& measure, reporting::Sum sum) {
  return measure.parts == 1 ? Record::Value{static_cast<std::uint64_t>(sum)} : measure.in_units(sum);
}

void put_side(Record& record, const Comparison& comparison, std::size_t side, PathId path) {
  const std::string_view key = kSideKeys[side];
  for (const Measure& measure : comparison.measures()) {
    const Record::Value own = sum_value(measure, measure.exclusive[side][path]);
    const Record::Value all = sum_value(measure, measure.inclusive[side][path]);
    if (measure.is_time()) {
      record.put({key, "inclusive_seconds"}, all);
      record.put({key, "exclusive_seconds"}, own);
      record.put({key, "mean_exclusive_seconds"}, comparison.values(measure, path)[side]);
      record.put({key, "max_exclusive_seconds"}, value_or_none(comparison.slowest(side, path)));
    } else if (measure.is_counter()) {
      record.put({key, "counters", measure.name}, {key, "inclusive", measure.name}, all);
      record.put({key, "exclusive_counters", measure.name}, {key, "exclusive", measure.name}, own);
    } else {
      record.put({key, measure.name}, own);
    }
  }
}

void put_change(Record& record, Pair<double> values) {
  record.put({"change"}, change_of(values));
  record.put({"relative_change"}, value_or_none(relative_change_of(values)));
}

void put_pair(Record& record, Pair<double> values) {
  for (const std::size_t side : kSides) record.put({kSideKeys[side]}, values[side]);
  put_change(record, values);
}

Records path_records(const Comparison& comparison, const Measure& measure) {
  return {comparison.tree().size() - 1,
          [&comparison, &measure, paths = comparison.ranked_by(measure)](Record& record, std::size_t row) {
            constexpr std::array kStatuses{"both", "added", "removed"};
            const PathId path = paths[row];
            const Region& region = comparison.region_at(path);
            record.put({"callpath"}, comparison.names_of(path, kMostNamesInRecords));
            record.put({"name"}, region.name);
            record.put({"paradigm"}, std::string{name_of(region.paradigm)});
            record.put({"file"}, region.file);
            record.put({"line"}, std::uint64_t{region.line});
            record.put({"status"},
                       std::string{kStatuses[static_cast<std::size_t>(comparison.presence(path))]});
            record.put({"start_or_end"}, comparison.is_start_or_end(path));
            put_change(record, comparison.values(measure, path));
            for (const std::size_t side : kSides) put_side(record, comparison, side, path);
          }};
}

Records total_records(const Comparison& comparison) {
  return {comparison.measures().size(), [&comparison](Record& record, std::size_t row) {
            record.put({"name"}, comparison.measures()[row].name);
            put_pair(record, comparison.whole(comparison.measures()[row]));
          }};
}

Records check_records(const Verdict& verdict) {
  return {verdict.checks.size(), [&verdict](Record& record, std::size_t row) {
            const Check& check = verdict.checks[row];
            record.put({"region"}, check.region.empty() ? Record::Value{} : check.region);
            put_pair(record, check.values);
            record.put({"within_tolerance"}, check.passes);
          }};
}

}  // namespace

void write_json(std::ostream& out, const Comparison& comparison, const View& view) {
  std::vector<std::string> summary = sentences_on(comparison, view.measure);
  if (view.verdict) std::ranges::move(sentences_on(*view.verdict, view.measure), std::back_inserter(summary));
  reporting::ObjectWriter object{out};
  for (const std::size_t side : kSides) {
    Record record;
    put_run(record, comparison.summary(side));
    object.put_all({{kSideKeys[side], record_json(record)}});
  }
  const std::optional<double> change = relative_change_of(comparison.whole(view.measure));
  object.put_all({{"complete", comparison.is_complete()},
                  {"by", view.measure.name},
                  {"relative_change", change && comparison.is_complete() ? Json(*change) : Json()},
                  {"summary", summary},
                  {"warnings", warnings_of(comparison)},
                  {"notes", comparison.notes()}});
  if (view.verdict) {
    object.put_all({{"tolerance", view.verdict->allowance.tolerance},
                    {"slack_seconds", view.verdict->allowance.slack},
                    {"within_tolerance", view.verdict->passes()}});
    object.put_list("checks", check_records(*view.verdict));
  }
  object.put_list("totals", total_records(comparison));
  object.put_list("paths", path_records(comparison, view.measure));
  object.close();
  out << '\n';
}

void write_csv(std::ostream& out, const Comparison& comparison, const View& view) {
  write_records(out, path_records(comparison, view.measure));
}

}  // namespace tracefold::comparing
