#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/findings.hpp"
#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/output.hpp"
#include "analysis/explain/sums.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

using explain::percent_text;

void write_findings(std::ostream& out, const Analysis& analysis, std::size_t limit) {
  if (analysis.findings.empty()) return;
  out << "\nFindings, by the time that a fix would save:\n";
  std::size_t number = 0;
  for (const Finding& finding :
       std::span{analysis.findings}.first(std::min(limit, analysis.findings.size()))) {
    const std::string lead = fmt::format("{:>2}. ", ++number);
    out << fmt::format("\n{}About {}, or {} of the run{}\n", lead,
                       duration_text(analysis.efficiency.gain_from(finding.seconds)),
                       percent_text(finding.seconds / analysis.efficiency.whole()),
                       finding.source.empty() ? "" : ": " + printable(finding.source));
    write_wrapped(out, finding.problem, lead.size(), lead.size());
    write_wrapped(out, finding.remedy, lead.size(), lead.size());
  }
  if (number < analysis.findings.size()) out << "\n--top 0 shows the other findings.\n";
}

void write_efficiency(std::ostream& out, const Efficiency& efficiency) {
  const Efficiency::Factors factors = efficiency.factors();
  const std::optional<Efficiency::Hybrid> hybrid = efficiency.hybrid();
  Table table;
  std::string indent;
  const auto add = [&](std::optional<double> factor, const char* name) {
    if (factor) table.push_back({fmt::format("{:.1f}%", 100 * *factor), indent + name});
  };
  if (hybrid) {
    add(hybrid->parallel, "parallel, of all threads");
    indent = "  ";
  }
  add(factors.parallel, hybrid ? "MPI" : "parallel");
  add(factors.load_balance, "  load balance");
  add(factors.communication, "  communication");
  add(factors.serialisation, "    serialisation");
  add(factors.transfer, "    transfer");
  if (hybrid) {
    add(hybrid->threads, "threads");
    add(hybrid->serial, "  serial code");
    add(hybrid->load_balance, "  load balance");
    add(hybrid->synchronisation, "  synchronisation");
  }
  if (table.empty()) return;
  out << "\nEfficiency:\n";
  write_table(out, table);
}

void write_section(std::ostream& out, const char* title, Table table, std::size_t limit) {
  if (table.size() < 2) return;
  const std::size_t left_out = table.size() - 1 - std::min(table.size() - 1, limit);
  table.resize(table.size() - left_out);
  out << '\n' << title << ":\n";
  write_table(out, table);
  if (left_out > 0) out << "... and " << count_text(left_out) << " more\n";
}

Table wait_totals_table(const waits::Outcome& outcome, double whole, bool of_threads) {
  Table table{{"time", of_threads ? "of their time" : "of the run", "state"}};
  const std::array totals = explain::metric_totals(outcome);
  for (std::size_t metric = 0; metric < explain::kWaitMetrics; ++metric) {
    if (totals[metric] <= 0 || static_cast<waits::Metric>(metric) == waits::Metric::InitCompletion) continue;
    if (explain::is_of_threads(static_cast<waits::Metric>(metric)) != of_threads) continue;
    table.push_back({duration_text(totals[metric]), percent_text(totals[metric] / whole),
                     explain::name_of(static_cast<waits::Metric>(metric)).title});
  }
  return table;
}

Table waiting_calls_table(const Definitions& definitions, const waits::Outcome& outcome) {
  struct Place {
    explain::WaitRow worst;
    double seconds = 0;
  };
  waits::Tally<waits::WideKey, Place> tally;
  for (const explain::WaitRow& row : explain::waits_by_rank(definitions, outcome)) {
    if (explain::is_waiting(row.metric) || explain::is_of_threads(row.metric))
      tally.at({static_cast<std::uint64_t>(row.metric), row.spot.key()}, {row}).seconds += row.seconds;
  }
  std::vector<Place> places = tally.rows();
  std::ranges::stable_sort(places, std::greater{}, &Place::seconds);
  Table table{{"time", "most", "on rank", "state", "call path"}};
  for (const auto& [worst, seconds] : places) {
    table.push_back({duration_text(seconds), duration_text(worst.seconds), std::to_string(worst.rank),
                     explain::name_of(worst.metric).title,
                     explain::Wording{definitions, outcome.tree}.path_text(worst.spot)});
  }
  return table;
}

void write_search(std::ostream& out, const Analysis& analysis, const waits::Outcome& outcome,
                  std::size_t limit) {
  const Definitions& definitions = analysis.definitions;
  const explain::Wording words{definitions, outcome.tree};
  const double whole = analysis.efficiency.whole();
  if (whole <= 0) return;
  write_section(out, "Wait states, summed over ranks", wait_totals_table(outcome, whole, false), SIZE_MAX);
  if (const auto& threads = analysis.efficiency.threads) {
    write_section(out, "Among the threads of a rank, summed over threads",
                  wait_totals_table(outcome, threads->available, true), SIZE_MAX);
  }
  write_section(out, "Where ranks wait", waiting_calls_table(definitions, outcome), limit);
  Table causes{{"cost", "short-term", "long-term", "rank", "call path"}};
  for (const explain::CauseRow& row : explain::causes_by_rank(definitions, outcome)) {
    causes.push_back({duration_text(row.seconds()), duration_text(row.short_term),
                      duration_text(row.long_term), std::to_string(row.rank), words.path_text({row.path})});
  }
  write_section(out, "The delays that cause it", std::move(causes), limit);
  Table critical{{"time", "imbalance", "most on rank", "call path"}};
  for (const explain::CriticalRow& row : explain::critical_path_of(definitions, outcome)) {
    critical.push_back({duration_text(row.seconds), duration_text(row.imbalance), std::to_string(row.rank),
                        words.path_text({row.path})});
  }
  write_section(out, "The critical path", std::move(critical), limit);
}

}  // namespace

std::vector<std::string> summary_of(const Analysis& analysis) {
  std::vector<std::string> sentences;
  const Efficiency& efficiency = analysis.efficiency;
  if (const std::optional<Efficiency::Hybrid> hybrid = efficiency.hybrid()) {
    sentences.push_back(fmt::format("The threads compute for {} of their time, in a span of {}.",
                                    percent_text(hybrid->parallel), duration_text(efficiency.span)));
  } else if (const std::optional<double> parallel = efficiency.factors().parallel) {
    sentences.push_back(fmt::format("The ranks compute for {} of the {} between starting and ending MPI.",
                                    percent_text(*parallel), duration_text(efficiency.span)));
  }
  if (analysis.waits && efficiency.span > 0) {
    if (const double waiting = explain::total_waiting(*analysis.waits); waiting > 0) {
      sentences.push_back(fmt::format(
          efficiency.in_more_threads > 0
              ? fmt::runtime("Threads that communicate wait for {} of their time.")
              : fmt::runtime(efficiency.threads ? "The ranks are seen to wait for each other for {} of it."
                                                : "They are seen to wait for each other for {} of it."),
          percent_text(waiting / efficiency.whole())));
    }
    if (const std::optional<double> overlap = explain::overlap_of(*analysis.waits)) {
      sentences.push_back(explain::overlap_text(*overlap));
    }
    if (analysis.findings.empty() && analysis.notes.empty())
      sentences.emplace_back("Nothing was found that a fix would gain much from.");
  }
  return sentences;
}

void write_text(std::ostream& out, const Analysis& analysis, std::size_t limit) {
  out << headline_of(analysis.definitions) << '\n';
  write_warnings(out, analysis.definitions.run);
  if (const std::vector<std::string> summary = summary_of(analysis); !summary.empty()) {
    out << '\n';
    write_wrapped(out, joined(summary, " "), 0, 0);
  }
  for (const std::vector<std::string>* list : {&analysis.notes, &analysis.needs_exact_timing}) {
    for (const std::string& note : *list) write_wrapped(out, note, 0, 0);
  }
  write_findings(out, analysis, limit);
  write_efficiency(out, analysis.efficiency);
  if (analysis.waits) write_search(out, analysis, *analysis.waits, limit);
  if (!analysis.effort) return;
  out << '\n';
  write_text(out, analysis.definitions, *analysis.effort, limit);
}

}  // namespace tracefold
