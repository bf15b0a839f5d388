#include <algorithm>

#include "analysis/hang_report.hpp"
#include "analysis/report/annotation_output.hpp"
#include "analysis/report/file_table.hpp"
#include "analysis/report/kernel_share.hpp"
#include "analysis/report/records.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/report_intrusion.hpp"
#include "format/json_output.hpp"

namespace tracefold::reporting {
namespace {

constexpr std::size_t kMostCellsInJson = 65'536;

Json record_json(const Record& record) {
  Json json = Json::object();
  for (const Entry& entry : record.entries()) {
    Json* place = &json;
    for (const std::string& key : entry.keys) place = &(*place)[key];
    if (const auto* text = std::get_if<std::string>(&entry.value)) *place = *text;
    if (const auto* flag = std::get_if<bool>(&entry.value)) *place = *flag;
    if (const auto* count = std::get_if<std::uint64_t>(&entry.value)) *place = *count;
    if (const auto* number = std::get_if<double>(&entry.value)) *place = *number;
  }
  return json;
}

/// Writes an object member by member, and long lists item by item, so that none is ever whole in memory.
class ObjectWriter {
 public:
  explicit ObjectWriter(std::ostream& out, std::string indent = "\n")
      : out_{out}, indent_{std::move(indent)} {}

  void put_all(const Json& members) {
    for (const auto& [key, value] : members.items()) {
      std::string text;
      for (const char letter : json_text(value, 2)) letter == '\n' ? text += indent_ + "  " : text += letter;
      start(key) << text;
    }
  }

  /// Each item gets the members of `fallbacks` that it lacks.
  void put_list(const std::string& key, const Records& records, const Json& fallbacks = Json::object()) {
    start(key) << '[';
    Record record;
    for (std::size_t row = 0; row < records.count && out_; ++row) {
      record.rewind();
      records.fill(record, row);
      Json item = record_json(record);
      for (const auto& [name, value] : fallbacks.items()) {
        if (!item.contains(name)) item[name] = value;
      }
      out_ << (row == 0 ? "" : ",") << indent_ << "    " << json_text(item);
    }
    out_ << (records.count == 0 ? "" : indent_ + "  ") << ']';
  }

  ObjectWriter open(const std::string& key) { return ObjectWriter{start(key), indent_ + "  "}; }
  /// After at least one member.
  void close() { out_ << indent_ << '}'; }

 private:
  std::ostream& start(const std::string& key) {
    return out_ << std::exchange(separator_, ',') << indent_ << "  " << json_text(key) << ": ";
  }

  std::ostream& out_;
  std::string indent_;
  char separator_ = '{';
};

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
