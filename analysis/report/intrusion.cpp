#include "analysis/report/intrusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/report/text_parts.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "format/intrusion_json.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

using reporting::time_text;

void write_muted(std::ostream& out, const Definitions& definitions, std::size_t limit) {
  std::vector<MutedFunction> muted = definitions.run.intrusion.muted;
  if (muted.empty()) return;
  std::ranges::stable_sort(muted, {}, &MutedFunction::earliest);
  out << "\nThese functions were muted, being hot and short. Their later visits are not counted, and the "
         "time\nof those is in their callers. TRACEFOLD_THROTTLE=off records them all.\n";
  Table rows{{"ranks", "muted after", "function"}};
  for (const MutedFunction& function : std::span{muted}.first(std::min(limit, muted.size()))) {
    const std::string earliest = time_text(function.earliest);
    const std::string latest = time_text(function.latest);
    rows.push_back({count_text(function.ranks),
                    earliest == latest ? earliest : fmt::format("{} to {}", earliest, latest),
                    label_of(definitions.regions[function.region])});
  }
  write_table(out, rows);
  reporting::write_more(out, limit, muted.size(), "function");
}

void write_overhead(std::ostream& out, const Definitions& definitions) {
  const Intrusion& intrusion = definitions.run.intrusion;
  if (!intrusion.knows_overhead()) return;
  const auto parts = [&definitions](const Overhead& overhead) {
    return fmt::format("{}, {} of the run (hooks {}, drains {}, start-up {})", time_text(overhead.total()),
                       share_text(overhead.total(), definitions.wall_time()), time_text(overhead.hooks),
                       time_text(overhead.drains), time_text(overhead.start_up));
  };
  out << "\nEstimated overhead: " << parts(intrusion.worst);
  if (definitions.processes.size() > 1) {
    out << fmt::format(" on rank {}, the worst\nMean over the ranks: {}", intrusion.worst_rank,
                       parts(intrusion.mean));
  }
  out << '\n';
}

}  // namespace

void write_intrusion(std::ostream& out, const Definitions& definitions, std::size_t limit) {
  write_muted(out, definitions, limit);
  if (const std::string& filter = definitions.run.intrusion.filter; !filter.empty()) {
    out << "\nThe filter " << printable(filter)
        << " was in use. The time of the regions that it excludes is in their callers.\n";
  }
  write_overhead(out, definitions);
}

Json intrusion_json(const Definitions& definitions) {
  Json json = json_of(definitions.run.intrusion, definitions.regions);
  if (!json.contains("overhead")) return json;
  const double seconds = to_seconds(std::max<Nanoseconds>(definitions.wall_time(), 1));
  Json& overhead = json["overhead"];
  for (Json& part : overhead) part["share"] = part["seconds"].get<double>() / seconds;
  const Json worst = overhead["worst"];
  overhead.update({{"seconds", worst["seconds"]}, {"share", worst["share"]}});
  return json;
}

}  // namespace tracefold
