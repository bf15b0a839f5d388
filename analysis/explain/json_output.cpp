#include "format/json_output.hpp"

#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/output.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/explain/wording.hpp"

namespace tracefold {
namespace {

Json number_or_null(std::optional<double> number) { return number ? Json(*number) : Json(); }

/// The .cubex has the rest.
template <class Row, class Convert>
Json largest_rows(const std::vector<Row>& rows, Convert convert) {
  constexpr std::size_t kMostRows = 20'000;
  Json list = Json::array();
  for (const Row& row : std::span{rows}.first(std::min(rows.size(), kMostRows))) list.push_back(convert(row));
  return list;
}

Json wait_totals_json(const Analysis& analysis) {
  std::array<double, waits::kMetrics> totals{};
  if (analysis.waits) totals = explain::metric_totals(*analysis.waits);
  Json object = Json::object();
  for (std::size_t metric = 0; metric < explain::kWaitMetrics; ++metric)
    object[explain::name_of(static_cast<waits::Metric>(metric)).key] = totals[metric];
  object["wrong_order"] = totals[static_cast<std::size_t>(waits::Metric::WrongOrderSameSource)] +
                          totals[static_cast<std::size_t>(waits::Metric::WrongOrderOtherSource)];
  if (!analysis.waits) {
    for (Json& value : object) value = nullptr;
  }
  return object;
}

Json hybrid_json(const Efficiency& efficiency) {
  const std::optional<Efficiency::Hybrid> hybrid = efficiency.hybrid();
  if (!hybrid) return nullptr;
  return {{"parallel", hybrid->parallel},         {"mpi", number_or_null(efficiency.factors().parallel)},
          {"threads", hybrid->threads},           {"serial", hybrid->serial},
          {"load_balance", hybrid->load_balance}, {"synchronisation", hybrid->synchronisation}};
}

void add_search(Json& object, const Definitions& definitions, const waits::Outcome& outcome) {
  const explain::Wording words{definitions, outcome.tree};
  object["waits"] =
      largest_rows(explain::waits_by_rank(definitions, outcome), [&](const explain::WaitRow& row) {
        return Json{{"kind", explain::name_of(row.metric).key},
                    {"callpath", words.names_of(row.spot.path)},
                    {"source", words.source_of(row.spot)},
                    {"rank", row.rank},
                    {"seconds", row.seconds}};
      });
  object["causes"] =
      largest_rows(explain::causes_by_rank(definitions, outcome), [&](const explain::CauseRow& row) {
        return Json{{"callpath", words.names_of(row.path)},
                    {"source", words.source_of(row.path)},
                    {"rank", row.rank},
                    {"seconds", row.seconds()},
                    {"short_term_seconds", row.short_term},
                    {"long_term_seconds", row.long_term}};
      });
  object["critical_path"] =
      largest_rows(explain::critical_path_of(definitions, outcome), [&](const explain::CriticalRow& row) {
        return Json{{"callpath", words.names_of(row.path)},
                    {"source", words.source_of(row.path)},
                    {"seconds", row.seconds},
                    {"imbalance_seconds", row.imbalance},
                    {"chief_rank", row.rank}};
      });
  object["overlap"] = number_or_null(explain::overlap_of(outcome));
  const waits::Figures sum = explain::summed_figures(outcome);
  object["matching"] = {{"messages", sum.messages},
                        {"unmatched_ends", sum.unmatched_ends},
                        {"unmatched_collectives", sum.unmatched_collectives},
                        {"clock_corrections", sum.corrections},
                        {"largest_correction_seconds", explain::seconds_from(sum.largest_correction)}};
}

}  // namespace

Json json_of(const Analysis& analysis) {
  const Definitions& definitions = analysis.definitions;
  const Efficiency::Factors factors = analysis.efficiency.factors();
  Json object{{"ranks", definitions.processes.size()},
              {"seconds", to_seconds(definitions.wall_time())},
              {"span_seconds", factors.parallel ? Json(analysis.efficiency.span) : Json()},
              {"complete", definitions.run.complete},
              {"warnings", definitions.run.warnings},
              {"notes", analysis.notes},
              {"needs_exact_timing", analysis.needs_exact_timing},
              {"findings", Json::array()},
              {"efficiency",
               {{"parallel", number_or_null(factors.parallel)},
                {"load_balance", number_or_null(factors.load_balance)},
                {"communication", number_or_null(factors.communication)},
                {"serialisation", number_or_null(factors.serialisation)},
                {"transfer", number_or_null(factors.transfer)}}},
              {"hybrid_efficiency", hybrid_json(analysis.efficiency)},
              {"overlap", nullptr},
              {"wait_seconds", wait_totals_json(analysis)},
              {"waits", Json::array()},
              {"causes", Json::array()},
              {"critical_path", Json::array()},
              {"matching", nullptr},
              {"effort", analysis.effort ? json_of(definitions, *analysis.effort) : Json()}};
  for (const Finding& finding : analysis.findings) {
    object["findings"].push_back({{"kind", finding.kind},
                                  {"text", finding.problem + " " + finding.remedy},
                                  {"remedy", finding.remedy},
                                  {"source", finding.source},
                                  {"seconds", finding.seconds}});
  }
  if (analysis.waits) add_search(object, definitions, *analysis.waits);
  return object;
}

void write_json(std::ostream& out, const Analysis& analysis) { write_object(out, json_of(analysis)); }

}  // namespace tracefold
