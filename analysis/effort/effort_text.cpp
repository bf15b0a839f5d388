#include <fmt/format.h>

#include <algorithm>

#include "analysis/effort/ranking.hpp"
#include "analysis/effort/spread.hpp"
#include "analysis/effort/step_view.hpp"
#include "analysis/loops/gaps.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace effort {
namespace {

constexpr std::size_t kRegionsInDetail = 3;
// Shares of all effort in the steps.
constexpr double kWorthDetail = 0.1;
constexpr double kNearlyAll = 0.95;

class EffortWriter {
 public:
  EffortWriter(std::ostream& out, const Definitions& definitions, const Effort& effort, std::size_t limit)
      : out_{out}, definitions_{definitions}, effort_{effort}, limit_{limit} {}

  void write() {
    out_ << "Effort over time (the time outside MPI)\n" << steps_sentence() << '\n';
    if (effort_.has_timestamps) {
      write_coverage();
    } else {
      write_rank_totals();
    }
    write_regions();
    write_phases();
    if (effort_.has_timestamps) return write_details();
    write_gaps();
    write_turns();
    out_ << "\nThis needs TRACEFOLD_TIMING=exact or TRACEFOLD_MODE=trace:\n";
    for (const std::string& need : effort_.needs_exact_timing) out_ << "  " << need << '\n';
  }

 private:
  [[nodiscard]] std::string steps_sentence() const {
    if (effort_.step_source == Effort::StepSource::None)
      return "The steps are not known. Call tracefold_progress() at the end of each.";
    if (effort_.shown.empty())
      return "No rank's first thread called tracefold_progress() twice, so there are no steps to show.";
    std::uint64_t fewest = effort_.steps;
    for (const std::uint32_t index : effort_.shown) fewest = std::min(fewest, effort_.ranks[index].steps);
    const std::string count =
        fmt::format("{}{} step{}", fewest == effort_.steps ? "" : count_text(fewest) + " to ",
                    count_text(effort_.steps), effort_.steps == 1 ? "" : "s");
    if (effort_.step_source == Effort::StepSource::Marker) return count + ", marked by tracefold_progress().";
    return count + loop_text();
  }

  [[nodiscard]] std::string loop_text() const {
    const auto& [head, passes_around] = effort_.loop;
    std::string text =
        ": the passes of the loop that begins with " + printable(border_text(definitions_, head, true));
    if (passes_around > 0)
      text += fmt::format(", over all {} of the loop around it", count_text(passes_around));
    text += ".\n";
    if (head.site == kUnknownSite)
      text += "This trace has no call sites, so like calls from different places may pass for a loop.\n";
    return text + "If these are not the program's steps, call tracefold_progress() at the end of each.";
  }

  void write_coverage() {
    if (effort_.ranges.empty()) return;
    Nanoseconds all = 0;
    for (const std::uint32_t index : effort_.shown) all += effort_.ranks[index].time;
    out_ << fmt::format("{} of the effort is in {}; the first counts as start-up.\n",
                        share_text(effort_.whole.total, all),
                        steps_text(Window{0, effort_.ranges.size()}.steps(effort_)));
    RankList left_out;
    for (std::uint32_t index = 0; index < effort_.ranks.size(); ++index) {
      if (!std::ranges::binary_search(effort_.shown, index)) left_out.push_back(effort_.ranks[index].rank);
    }
    if (!left_out.empty()) {
      constexpr std::size_t kMostRunsNamed = 8;
      const std::string ranks = left_out.runs().size() > kMostRunsNamed
                                    ? fmt::format("{} ranks", left_out.size())
                                    : (left_out.size() == 1 ? "rank " : "ranks ") + left_out.to_string();
      out_ << "Left out, for another number of steps or none: " << ranks << ".\n";
    }
    if (!effort_.is_in_step)
      out_ << "The ranks' numbers of steps differ, so only their totals are compared.\n";
    if (const std::optional<Drift> drift = drift_of(definitions_, effort_)) out_ << drift->text << '\n';
  }

  void write_rank_totals() {
    std::vector<Nanoseconds> times;
    times.reserve(effort_.ranks.size());
    for (const Effort::Rank& rank : effort_.ranks) times.push_back(rank.time);
    if (times.size() < 2) return;
    const Spread spread = spread_of(times);
    out_ << fmt::format(
        "From MPI_Init to MPI_Finalize the mean effort is {}, and rank {} has the most: {}, or {} more.\n",
        duration_text(spread.mean / 1e9), effort_.ranks[spread.holder].rank, duration_text(spread.max / 1e9),
        percent_text(spread.imbalance()));
  }

  [[nodiscard]] std::string name_of(const Effort::Region& region) const {
    if (!region.key) return "all smaller regions";
    const auto ranks = static_cast<std::size_t>(std::ranges::count(region.is_on_rank, true));
    const std::string name = printable(region_text(definitions_, *region.key));
    return ranks == effort_.shown.size()
               ? name
               : fmt::format("{} (on {} of {} ranks)", name, ranks, effort_.shown.size());
  }

  static Table totals_table(const char* what) {
    return {{"  share", "mean", "max", "rank", "imbalance", what}};
  }

  static void add_row(Table& table, std::string share, const Spread& spread, std::uint32_t holder,
                      bool is_estimate, std::string name) {
    const std::string mark = is_estimate ? "~" : "";
    // Ranks that share all their histograms only seem equal.
    if (is_estimate && spread.imbalance() < 0.005)
      return table.push_back(
          {std::move(share), duration_text(spread.mean / 1e9), "?", "?", "?", std::move(name)});
    table.push_back({std::move(share), duration_text(spread.mean / 1e9),
                     mark + duration_text(spread.max / 1e9), mark + std::to_string(holder),
                     mark + percent_text(spread.imbalance()), std::move(name)});
  }

  void write_limited(const Table& table, std::size_t count, const char* what) {
    out_ << '\n';
    write_table(out_, table);
    if (count > limit_) out_ << fmt::format("  ... and {} more {}\n", count - limit_, what);
  }

  void write_regions() {
    if (effort_.regions.empty()) return;
    Table table = totals_table("region");
    for (const Effort::Region& region :
         std::span{effort_.regions}.first(std::min(limit_, effort_.regions.size()))) {
      const Spread spread = spread_of(region.by_rank, region.is_on_rank);
      add_row(table, share_text(region.total, effort_.whole.total), spread, rank_at(effort_, spread.holder),
              region.is_estimate, name_of(region));
    }
    write_limited(table, effort_.regions.size(), "regions");
    if (effort_.whole.is_estimate)
      out_ << "  Ranks with similar times share a histogram, so ~ is an estimate and ? is not known.\n";
  }

  void write_phases() {
    if (effort_.phases.empty()) return;
    Nanoseconds all = 0;
    for (const Effort::Phase& phase : effort_.phases) all += sum_of(phase.by_rank);
    Table table = totals_table("phase, in the whole run");
    for (const Effort::Phase& phase :
         std::span{effort_.phases}.first(std::min(limit_, effort_.phases.size()))) {
      const Spread spread = spread_of(phase.by_rank);
      add_row(table, share_text(sum_of(phase.by_rank), all), spread, effort_.ranks[spread.holder].rank,
              phase.is_estimate, printable(phase_name(definitions_, phase.marker)));
    }
    write_limited(table, effort_.phases.size(), "phases");
  }

  [[nodiscard]] double share_of(const Effort::Region& region) const {
    return static_cast<double>(region.total) / static_cast<double>(effort_.whole.total);
  }

  [[nodiscard]] std::vector<const Effort::Region*> largest_regions() const {
    std::vector<const Effort::Region*> largest;
    for (const Effort::Region& region : effort_.regions) {
      if (region.key && share_of(region) >= kWorthDetail &&
          largest.size() < std::min(limit_, kRegionsInDetail))
        largest.push_back(&region);
    }
    return largest;
  }

  void write_details() {
    if (!effort_.is_in_step || effort_.regions.empty()) return;
    const bool has_maps = effort_.shown.size() > 1;
    const auto write_one = [&](const std::string& title, const Effort::Region& region) {
      out_ << '\n' << title << ":\n";
      write_step_table(out_, effort_, region);
      if (has_maps) write_step_map(out_, effort_, region);
    };
    const std::vector<const Effort::Region*> largest = largest_regions();
    if (largest.empty() || share_of(*largest.front()) < kNearlyAll ||
        std::ranges::count(largest.front()->is_on_rank, false) > 0)
      write_one("Whole steps", effort_.whole);
    for (const Effort::Region* region : largest) write_one("The work " + name_of(*region), *region);
    if (has_maps) write_map_legend(out_, effort_);
  }

  void write_gaps() {
    for (const Effort::Region* region : largest_regions()) {
      out_ << fmt::format("\nThe work {} has most time in one gap between events:\n  {}\n", name_of(*region),
                          histogram_text(definitions_, region->heaviest_gap));
    }
  }

  static std::string lasting_text(const Effort::Turns& turns) {
    constexpr double kMost = 0.5;
    std::size_t scales = 0;
    while (scales < turns.lasting.size() && turns.lasting[scales] >= kMost) ++scales;
    if (scales == 0) return "Most of that cancels within 4 rounds.";
    return fmt::format("About {} of that is left in blocks of {} rounds.",
                       percent_text(turns.lasting[scales - 1]), count_text(std::uint64_t{1} << (2 * scales)));
  }

  void write_turns() {
    constexpr double kWorthTelling = 0.05;
    std::size_t told = 0;
    for (const Effort::Turns& turns : effort_.turns) {
      if (turns.excess < kWorthTelling && turns.outliers.empty()) continue;
      if (told++ == std::min(limit_, kRegionsInDetail)) return;
      out_ << fmt::format("\nIn the {} rounds {}:\n", count_text(turns.rounds),
                          printable(region_text(definitions_, {turns.from, turns.to})));
      if (turns.excess >= kWorthTelling) {
        out_ << fmt::format(
            "  Ranks take turns at being the slowest, which adds about {} to the busiest rank's time. {}\n",
            percent_text(turns.excess), lasting_text(turns));
      }
      for (const Effort::Turns::Outlier& outlier : turns.outliers) {
        out_ << fmt::format(
            "  Round {} took about {:.0f} times as long as the slowest rank usually does, on rank {}.\n",
            count_text(outlier.round), outlier.factor, outlier.rank);
      }
    }
  }

  std::ostream& out_;
  const Definitions& definitions_;
  const Effort& effort_;
  std::size_t limit_;
};

}  // namespace
}  // namespace effort

void write_text(std::ostream& out, const Definitions& definitions, const Effort& effort, std::size_t limit) {
  effort::EffortWriter{out, definitions, effort, limit}.write();
}

}  // namespace tracefold
