// Effort as far as a file without timestamps tells it: totals, and nothing by step.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/effort/gap_keys.hpp"
#include "analysis/effort/ranking.hpp"
#include "analysis/effort/step_finder.hpp"
#include "compression/rhythm/rounds.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold {
namespace effort {
namespace {

/// The time of some edges on each rank.
struct Dealt {
  std::vector<double> by_column;
  double total = 0;
  bool is_estimate = false;
  Histogram heaviest_gap;

  void add_to(std::vector<Nanoseconds>& times) const {
    for (std::size_t column = 0; column < by_column.size(); ++column)
      times[column] += static_cast<Nanoseconds>(std::llround(by_column[column]));
  }
};

class HistogramSummer {
 public:
  HistogramSummer(const Definitions& definitions, const CallKinds& kinds, Effort& effort)
      : definitions_{definitions}, kinds_{kinds}, effort_{effort} {
    for (const Location& location : definitions.locations) {
      column_of_.push_back(location.thread == 0 ? static_cast<std::uint32_t>(effort.ranks.size()) : kNone);
      if (location.thread != 0) continue;
      const Nanoseconds span = location.mpi_span > 0 ? location.mpi_span : location.duration;
      effort.shown.push_back(column_of_.back());
      effort.ranks.push_back({location.rank, 0, span - std::min(span, location.mpi_time + location.paused)});
    }
  }

  void add(const FoldedTrace& trace) {
    const GapKeys keys{trace, kinds_};
    for (const std::vector<std::uint32_t>& members : flow_classes(trace)) {
      std::vector<std::uint32_t> locations;
      for (const std::uint32_t member : members) {
        if (column_of_[trace.members[member].location] != kNone)
          locations.push_back(trace.members[member].location);
      }
      if (locations.empty()) continue;
      const FlowCounts counts = flow_counts(trace, locations.front());
      for (std::uint32_t node = 1; node < trace.nodes.size(); ++node) {
        if (keys.is_work(node)) add_node(trace, keys, node, counts[node], locations);
        if (keys.is_work(trace.nodes[node].parent)) note_call(trace, node, counts[node], locations);
      }
    }
  }

  void fill_regions() {
    std::multimap<double, const Regions::value_type*, std::greater<>> by_total;
    double all = 0;
    for (const auto& entry : regions_) {
      by_total.emplace(entry.second.total, &entry);
      all += entry.second.total;
    }
    Effort::Region other = blank_region(effort_);
    for (const auto& [total, entry] : by_total) {
      const auto& [key, dealt] = *entry;
      Effort::Region* region = &other;
      if (deserves_a_line(effort_.regions.size(), static_cast<Nanoseconds>(total),
                          static_cast<Nanoseconds>(all))) {
        region = &effort_.regions.emplace_back(blank_region(effort_));
        region->key = key;
        region->heaviest_gap = dealt.heaviest_gap;
        for (std::uint32_t column = 0; column < effort_.shown.size(); ++column)
          region->is_on_rank[column] = dealt.by_column[column] > 0;
      }
      dealt.add_to(region->by_rank);
      region->is_estimate = region->is_estimate || dealt.is_estimate;
    }
    effort_.regions.push_back(std::move(other));
  }

  void fill_phases() {
    std::map<RegionId, Effort::Phase> phases;
    for (const auto& [key, dealt] : regions_) {
      Effort::Phase& phase = phases[key.phase];
      phase.marker = key.phase;
      phase.by_rank.resize(effort_.ranks.size());
      phase.is_estimate = phase.is_estimate || dealt.is_estimate;
      dealt.add_to(phase.by_rank);
    }
    for (auto& [marker, phase] : phases) effort_.phases.push_back(std::move(phase));
  }

  void fill_turns(const std::vector<Rhythm>& rhythms) {
    for (const Rhythm& rhythm : rhythms) {
      Effort::Turns& turns = effort_.turns.emplace_back();
      turns.from = common_call(rhythm, &RoundKey::before);
      turns.to = common_call(rhythm, &RoundKey::last);
      turns.rounds = rhythm.rounds();
      turns.excess = rhythm.excess.value();
      for (const Share& share : rhythm.lasting) turns.lasting.push_back(share.value());
      for (const Rhythm::Outlier& outlier : rhythm.outliers) {
        turns.outliers.push_back(
            {outlier.round + 1, definitions_.locations[outlier.holder].rank, outlier.height.slowest.value()});
      }
    }
  }

 private:
  using Regions = std::map<RegionKey, Dealt>;

  void note_call(const FoldedTrace& trace, std::uint32_t id, const NodeFlow& flow,
                 const std::vector<std::uint32_t>& locations) {
    const FlowNode& node = trace.nodes[id];
    if (node.site != kUnknownSite) call_at_.emplace(node.site, node.region);
    if (kinds_[node.region] != CallKind::Progress) return;
    // A stretch may begin inside a marker, which is no visit.
    const std::uint64_t visits =
        trace.is_stretch ? node.visits : std::reduce(flow.front().begin(), flow.front().end());
    for (const std::uint32_t location : locations) effort_.ranks[column_of_[location]].steps += visits;
  }

  void add_node(const FoldedTrace& trace, const GapKeys& keys, std::uint32_t node, const NodeFlow& flow,
                const std::vector<std::uint32_t>& locations) {
    const std::vector<Step>& steps = trace.nodes[node].steps;
    const auto is_poll = [&](std::uint32_t step) {
      return steps[step].callee != 0 && kinds_[trace.nodes[steps[step].callee].region] == CallKind::Poll;
    };
    for (std::uint32_t step = 0; step < steps.size(); ++step) {
      for (std::size_t index = 0; index < steps[step].edges.size(); ++index) {
        if (flow[step][index] == 0) continue;
        const Edge& edge = steps[step].edges[index];
        const RegionKey key = keys.key_of(node, step, edge);
        if (key.to.is_call() && kinds_[key.to.region] == CallKind::Init) continue;
        Dealt& dealt = regions_[key];
        dealt.by_column.resize(effort_.shown.size());
        for (const std::uint32_t location : locations) {
          const Histogram& gaps = edge.timing.at(location);
          if (is_poll(step) && is_poll(edge.target) && gaps.mean() < RoundCutter::kSpinGap) continue;
          deal(dealt, gaps, trace.is_stretch ? gaps.count : flow[step][index], column_of_[location]);
        }
        note_gap(dealt, edge);
      }
    }
  }

  static void deal(Dealt& dealt, const Histogram& gaps, std::uint64_t visits, std::uint32_t column) {
    if (gaps.sum == 0) return;
    const double time =
        visits == gaps.count ? static_cast<double>(gaps.sum) : gaps.mean() * static_cast<double>(visits);
    dealt.by_column[column] += time;
    dealt.total += time;
    dealt.is_estimate = dealt.is_estimate || (visits != gaps.count && gaps.min != gaps.max);
  }

  static void note_gap(Dealt& dealt, const Edge& edge) {
    Nanoseconds sum = 0;
    for (const Histogram& group : edge.timing.values) sum += group.sum;
    if (sum <= dealt.heaviest_gap.sum) return;
    dealt.heaviest_gap = {};
    for (const Histogram& group : edge.timing.values) dealt.heaviest_gap.merge(group);
  }

  [[nodiscard]] Border common_call(const Rhythm& rhythm, SiteId RoundKey::*end) const {
    const auto call = rhythm.keys.empty() ? call_at_.end() : call_at_.find(rhythm.keys.front().*end);
    const auto differs = [&](const RoundKey& key) { return key.*end != call->first; };
    if (call == call_at_.end() || std::ranges::any_of(rhythm.keys, differs)) return {kSeveral};
    return {call->second, call->first};
  }

  const Definitions& definitions_;
  const CallKinds& kinds_;
  Effort& effort_;
  std::vector<std::uint32_t> column_of_;  ///< By location; kNone if it is not measured.
  Regions regions_;
  std::map<SiteId, RegionId> call_at_;
};

void count_passes(tfold::Reader& file, const CallKinds& kinds, Effort& effort) {
  const std::vector<Location>& locations = file.definitions().locations;
  std::vector<std::uint32_t> measured;
  for (std::uint32_t location = 0; location < locations.size(); ++location) {
    if (locations[location].thread != 0) continue;
    if (file.parts_of(location).size() > 1) {
      effort.needs_exact_timing.emplace_back("Counting the steps of a rank that was folded in stretches.");
      return;
    }
    measured.push_back(location);
  }
  StepFinder finder{file, kinds};
  for (std::size_t column = 0; column < measured.size(); ++column) {
    const std::shared_ptr<const StepLoop> loop = finder.loop_of(measured[column]);
    if (!loop) continue;
    effort.ranks[column].steps = loop->passes;
    if (effort.step_source == Effort::StepSource::None || column <= measured.size() / 2)
      effort.loop = loop->name;
    effort.step_source = Effort::StepSource::Loop;
  }
}

}  // namespace
}  // namespace effort

Effort effort_without_timestamps(tfold::Reader& file) {
  Effort result;
  result.has_timestamps = false;
  result.needs_exact_timing = {"Each region's time step by step, and so whether an imbalance grows or moves.",
                               "Leaving the start-up and the recorder's pauses out of a region's time."};
  const effort::CallKinds kinds{file.definitions()};
  effort::HistogramSummer summer{file.definitions(), kinds, result};
  naming_file(file.path(), [&] {
    for (std::size_t part = 0; part < file.part_count(); ++part) summer.add(*file.part_with_histograms(part));
  });
  summer.fill_regions();
  summer.fill_phases();
  summer.fill_turns(file.rhythms());
  effort::sum_up(result);
  if (result.whole.is_estimate)
    result.needs_exact_timing.emplace_back("Each rank's own time in a region where ranks share a histogram.");

  if (kinds.has_progress()) {
    result.step_source = Effort::StepSource::Marker;
  } else {
    effort::count_passes(file, kinds, result);
  }
  for (const Effort::Rank& rank : result.ranks) result.steps = std::max(result.steps, rank.steps);
  result.is_in_step =
      std::ranges::all_of(result.ranks, [&](const Effort::Rank& rank) { return rank.steps == result.steps; });
  return result;
}

}  // namespace tracefold
