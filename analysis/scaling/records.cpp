// A study as JSON and CSV.
#include "analysis/compare/run_output.hpp"
#include "analysis/report/object_writer.hpp"
#include "analysis/scaling/output.hpp"

namespace tracefold::scaling {
namespace {

using comparing::value_or_none;
using reporting::Record;
using reporting::Records;

void put_size(Record& record, const Point& point) {
  record.put({"ranks"}, std::uint64_t{point.run().ranks});
  record.put({"threads"}, std::uint64_t{point.run().workers});
}

Records point_records(const Study& study) {
  return {study.points.size(), [&study](Record& record, std::size_t row) {
            const Point& point = study.points[row];
            put_size(record, point);
            record.put({"scale"}, point.scale);
            record.put({"repeats"}, std::uint64_t{point.repeats.runs.size()});
            record.put({"typical_run"}, point.run().name);
            record.put({"seconds"}, point.repeats.spread(&RunSummary::seconds).median);
            record.put({"net_seconds", "median"}, point.time.median);
            record.put({"net_seconds", "min"}, point.time.min);
            record.put({"net_seconds", "max"}, point.time.max);
            record.put({"net_seconds", "mean"}, point.time.mean);
            record.put({"net_seconds", "standard_deviation"}, value_or_none(point.time.deviation));
            record.put({"speedup"}, point.speedup());
            record.put({"efficiency"}, point.efficiency());
            for (const FactorName& name : kFactorNames)
              record.put({"pop", name.key}, value_or_none(point.factors.*name.factor));
          }};
}

Records run_records(const Study& study) {
  std::vector<const RunSummary*> runs;
  for (const Point& point : study.points) {
    for (const RunSummary& run : point.repeats.runs) runs.push_back(&run);
  }
  return {runs.size(), [runs](Record& record, std::size_t row) { put_run(record, *runs[row]); }};
}

Records fit_records(const Study& study) {
  return {study.fits.size(), [&study](Record& record, std::size_t row) {
            const Fit fit = row < study.fits.size() ? study.fits[row] : Fit{};
            record.put({"law"}, lower_case(name_of(fit.law)));
            record.put({"holds"}, fit.holds());
            record.put({"serial_fraction"}, fit.serial_fraction);
            record.put({"standard_error"}, value_or_none(fit.error));
            record.put({"worst_miss"}, fit.worst_miss);
            record.put({"serial_fraction_on_one"},
                       fit.serial_fraction_on_one(study.processors(study.baseline())));
            record.put({"speedup_limit"}, value_or_none(fit.limit()));
          }};
}

/// A region's rows follow each other, one for each point.
Records region_records(const Study& study) {
  const std::size_t points = study.points.size();
  return {study.regions.size() * points, [&study, points](Record& record, std::size_t row) {
            const RegionScaling none{{}, {0}};
            const RegionScaling& region = study.regions.empty() ? none : study.regions[row / points];
            const std::size_t point = row % points;
            const double seconds = region.seconds[point];
            const double ideal = study.ideal_seconds(region, point);
            record.put({"name"}, region.region.name);
            record.put({"paradigm"}, std::string{name_of(region.region.paradigm)});
            record.put({"file"}, region.region.file);
            record.put({"line"}, std::uint64_t{region.region.line});
            put_size(record, study.points[point]);
            record.put({"max_exclusive_seconds"}, seconds);
            record.put({"ideal_seconds"}, ideal);
            record.put({"lost_seconds"}, study.lost_seconds(region, point));
            record.put({"efficiency"}, seconds > 0 ? Record::Value{ideal / seconds} : Record::Value{});
            record.put({"estimated"}, study.points[point].has_estimated_regions);
          }};
}

}  // namespace

void write_json(std::ostream& out, const Study& study) {
  const RunSummary& baseline = study.baseline().run();
  reporting::ObjectWriter object{out};
  object.put_all({{"kind", study.is_weak ? "weak" : "strong"},
                  {"baseline", {{"ranks", baseline.ranks}, {"threads", baseline.workers}}},
                  {"summary", sentences_on(study)},
                  {"warnings", study.warnings},
                  {"notes", study.notes}});
  object.put_list("points", point_records(study));
  object.put_list("fits", fit_records(study));
  object.put_list("regions", region_records(study));
  object.put_list("runs", run_records(study));
  object.close();
  out << '\n';
}

void write_csv(std::ostream& out, const Study& study, CsvTable table) {
  switch (table) {
    case CsvTable::Points: return write_records(out, point_records(study));
    case CsvTable::Runs: return write_records(out, run_records(study));
    case CsvTable::Fits: return write_records(out, fit_records(study));
    case CsvTable::Regions: return write_records(out, region_records(study));
  }
}

}  // namespace tracefold::scaling
