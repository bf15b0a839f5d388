#include "analysis/explain/output.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/explain/wording.hpp"
#include "analysis/page/views.hpp"

namespace tracefold::page {
namespace {

template <class Row>
void add_largest_paths(PageData& data, std::string_view key, const explain::Wording& words,
                       const std::vector<Row>& rows, double (*seconds_of)(const Row&), bool with_ranks) {
  constexpr std::size_t kShown = 3;
  data.array(key);
  for (const Row& row : std::span{rows}.first(std::min(rows.size(), kShown))) {
    data.object();
    data.texts("callpath", words.names_of(row.path));
    if (with_ranks) data.number("rank", row.rank);
    data.number("seconds", seconds_of(row));
    data.close();
  }
  data.close();
}

void add_efficiency(PageData& data, const Efficiency& efficiency) {
  const Efficiency::Factors factors = efficiency.factors();
  const std::optional<Efficiency::Hybrid> hybrid = efficiency.hybrid();
  const auto of_threads = [&hybrid](double Efficiency::Hybrid::*factor) {
    return hybrid ? std::optional{(*hybrid).*factor} : std::nullopt;
  };
  data.array("efficiency");
  for (const auto& [name, factor] :
       {std::pair{"Parallel, of all threads", of_threads(&Efficiency::Hybrid::parallel)},
        {"Threads", of_threads(&Efficiency::Hybrid::threads)},
        {hybrid ? "MPI" : "Parallel", factors.parallel},
        {"Load balance", factors.load_balance},
        {"Communication", factors.communication},
        {"Serialisation", factors.serialisation},
        {"Transfer", factors.transfer}}) {
    if (!factor) continue;
    data.object();
    data.text("name", name);
    data.number("share", *factor);
    data.close();
  }
  data.close();
}

}  // namespace

void add_findings(PageData& data, const Analysis& analysis) {
  data.object("analysis");
  data.array("findings");
  for (const Finding& finding : analysis.findings) {
    data.object();
    data.text("problem", finding.problem);
    data.text("remedy", finding.remedy);
    data.text("source", finding.source);
    data.number("seconds", finding.seconds);
    data.number("gain", analysis.efficiency.gain_from(finding.seconds));
    data.close();
  }
  data.close();
  data.texts("summary", summary_of(analysis));
  data.texts("notes", analysis.notes);
  data.texts("lacks", analysis.needs_exact_timing);
  add_efficiency(data, analysis.efficiency);
  if (analysis.waits) {
    const explain::Wording words{analysis.definitions, analysis.waits->tree};
    add_largest_paths<explain::CauseRow>(
        data, "causes", words, explain::causes_by_rank(analysis.definitions, *analysis.waits),
        [](const explain::CauseRow& row) { return row.seconds(); }, true);
    add_largest_paths<explain::CriticalRow>(
        data, "critical_path", words, explain::critical_path_of(analysis.definitions, *analysis.waits),
        [](const explain::CriticalRow& row) { return row.seconds; }, false);
  }
  data.close();
}

}  // namespace tracefold::page
