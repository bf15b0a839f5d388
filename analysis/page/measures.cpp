#include "analysis/page/measures.hpp"
#include "analysis/report/kernel_share.hpp"

namespace tracefold::page {

std::vector<Measure> measures_of(const Definitions& definitions, const reporting::RunProfile& profile) {
  std::vector<Measure> measures{{"time", "", "Time", "time", "Summed over ranks and threads."},
                                {"visits", "", "Visits", "count", "How often a call path was entered."},
                                {"sent", "", "Bytes sent", "bytes", "In messages and collectives."},
                                {"received", "", "Bytes received", "bytes", "In messages and collectives."},
                                {"put", "", "Bytes put", "bytes", "In one-sided calls."},
                                {"got", "", "Bytes got", "bytes", "In one-sided calls."},
                                {"read", "", "Bytes read", "bytes", "From files."},
                                {"written", "", "Bytes written", "bytes", "To files."}};
  static_assert(reporting::kFirstCounter == 8);
  for (const std::string& counter : definitions.counters) {
    measures.push_back({"counter " + counter, "", reporting::counter_title(definitions, counter), "count",
                        "A counter, in its own unit."});
  }
  if (const std::optional<reporting::OsMetrics> os = reporting::OsMetrics::of(definitions)) {
    measures[os->blocked] = {"blocked", "", "Time blocked", "time", "Asleep, or waiting for the kernel."};
    measures[os->preempted] = {"preempted", "", "Time preempted", "time",
                               "Ready to run, but without a core."};
  }
  for (reporting::Metric metric = 0; metric < measures.size(); ++metric) {
    measures[metric].by_rank = profile.certainty_by_rank(metric);
    measures[metric].values = [&profile, metric,
                               parts = reporting::is_real(definitions, metric) ? kPartsOfRealCounter : 1](
                                  std::uint32_t rank, const Measure::Take& take) {
      constexpr auto kScope = reporting::Scope::Exclusive;
      const reporting::Values values =
          rank == kNone ? profile.total(metric, kScope) : profile.of_rank(rank, metric, kScope);
      for (PathId path = 1; path < values.size(); ++path) {
        if (values[path] != 0) take(path, static_cast<double>(values[path]) / parts);
      }
    };
  }
  return measures;
}

}  // namespace tracefold::page
