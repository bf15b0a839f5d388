#include <algorithm>

#include "analysis/hangs/hang_report.hpp"
#include "analysis/report/annotation_output.hpp"
#include "analysis/report/file_table.hpp"
#include "analysis/report/intrusion.hpp"
#include "analysis/report/kernel_share.hpp"
#include "analysis/report/object_writer.hpp"
#include "analysis/report/text_parts.hpp"
#include "format/json_output.hpp"

namespace tracefold::reporting {
namespace {

constexpr std::size_t kMostCellsInJson = 65'536;

Json gap_json(const Definitions& definitions, const Gap& gap) {
  const Histogram& deltas = gap.deltas;
  Json callpath = Json::array();
  for (const RegionId region : gap.callpath) callpath.push_back(definitions.regions[region].name);
  Json bins = Json::array();
  for (const Histogram::Bin& bin : deltas.bins)
    bins.push_back({{"count", bin.count}, {"mean_seconds", to_seconds(bin.mean)}});
  return {{"callpath", callpath},
          {"site", gap.site == kUnknownSite ? "" : definitions.sites[gap.site].to_string()},
          {"after", gap.after},
          {"before", gap.before},
          {"ranks", gap.ranks.to_string()},
          {"count", deltas.count},
          {"seconds", to_seconds(deltas.sum)},
          {"min_seconds", to_seconds(deltas.min)},
          {"min_rank", definitions.locations[deltas.min_location].rank},
          {"max_seconds", to_seconds(deltas.max)},
          {"max_rank", definitions.locations[deltas.max_location].rank},
          {"bins", bins}};
}

void put_sheet(ObjectWriter& object, const std::string& name, const Report& report, const Sheet& sheet,
               const View& view) {
  const Json no_counters{{"counters", Json::object()}, {"exclusive_counters", Json::object()}};
  object.put_list(name, total_records(report, sheet, view.metrics), no_counters);
  // Apart from the totals, which are the same from all files of a run.
  object.put_list(name + "_spread", spread_records(report, sheet));
  if (!view.by_rank || sheet.layout() != view.layout) return;
  const bool is_known = report.profile.certainty_by_rank(kVisits) != Certainty::Unknown;
  object.put_list(name + "_by_rank", is_known ? rank_records(report, sheet, view.metrics) : Records{},
                  no_counters);
}

void put_mpi(ObjectWriter object, const MpiSummary& mpi) {
  object.put_all({{"source", mpi.source},
                  {"notes", mpi.notes},
                  {"application_seconds", seconds_of(mpi.total.application)},
                  {"mpi_seconds", seconds_of(mpi.total.mpi)},
                  {"share", mpi.total.share()}});
  object.put_list("by_rank", share_records(mpi));
  object.put_list("sites", site_records(mpi));
  if (mpi.knows_messages) {
    MessageMatrix matrix = mpi.matrix;
    matrix.settle(kMostCellsInJson);
    object.put_list("matrix", matrix_records(matrix));
    object.put_list("sizes", size_records(mpi));
  } else {
    object.put_all({{"matrix", nullptr}, {"sizes", nullptr}});
  }
  object.close();
}

}  // namespace

void write_json(std::ostream& out, const Report& report, const View& view, const HangReport* hang) {
  const Definitions& definitions = report.definitions;
  const Sheet flat{definitions, report.profile, Sheet::Layout::Flat};
  const std::vector<Nanoseconds> times = wall_times(definitions);
  std::vector<std::string> notes = report.profile.doubts();
  std::ranges::move(notes_on_regions(definitions, flat), std::back_inserter(notes));
  ObjectWriter object{out};
  object.put_all({{"ranks", definitions.processes.size()},
                  {"threads", definitions.locations.size()},
                  {"seconds", to_seconds(definitions.wall_time())},
                  {"slowest_rank", std::ranges::max_element(times) - times.begin()},
                  {"complete", definitions.run.complete},
                  {"warnings", definitions.run.warnings},
                  {"summary", sentences_on(report, flat)},
                  {"notes", notes}});
  if (hang != nullptr) object.put_all(json_of(*hang));
  object.put_all(intrusion_json(definitions));
  object.put_all(metrics_json(definitions));
  put_sheet(object, "regions", report, flat, view);
  if (view.layout == Sheet::Layout::Tree)
    put_sheet(object, "tree", report, Sheet{definitions, report.profile, view.layout}, view);
  object.put_list("user_counters", user_counter_records(report));
  object.put_list("parameters", parameter_records(report));
  object.put_list("files", file_records(definitions));
  if (!report.mpi.empty()) put_mpi(object.open("mpi"), report.mpi);
  Json histograms = Json::object();
  histograms["histograms"] = Json::array();
  for (const Gap& gap : report.gaps) histograms["histograms"].push_back(gap_json(definitions, gap));
  object.put_all(histograms);
  object.close();
  out << '\n';
}

}  // namespace tracefold::reporting
