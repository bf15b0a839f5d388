// Puts the ranks' steps side by side.
#include <algorithm>

#include "analysis/effort/call_kinds.hpp"
#include "analysis/effort/ledger.hpp"
#include "analysis/effort/ranking.hpp"

namespace tracefold {
namespace effort {
namespace {

/// Shows the largest group of ranks with about equally many steps, as those of a killed job have. If there
/// is no such majority, it shows all that have steps.
void choose_ranks(Effort& effort) {
  std::vector<std::uint64_t> counts;
  for (const Effort::Rank& rank : effort.ranks) {
    if (rank.steps >= 2) counts.push_back(rank.steps);
  }
  if (counts.empty()) return;
  std::ranges::sort(counts);
  std::span<const std::uint64_t> group;
  for (auto first = counts.begin(); first != counts.end(); ++first) {
    const auto end = std::upper_bound(first, counts.end(), *first + std::max<std::uint64_t>(*first / 100, 1));
    if (end - first >= std::ssize(group)) group = {first, end};
  }
  effort.is_in_step = counts.size() == 1 || (group.size() >= 2 && 2 * group.size() >= counts.size());
  if (!effort.is_in_step) group = counts;
  effort.steps = group.back();
  for (std::uint32_t index = 0; index < effort.ranks.size(); ++index) {
    const std::uint64_t steps = effort.ranks[index].steps;
    if (steps >= group.front() && steps <= group.back()) effort.shown.push_back(index);
  }
}

class Combiner {
 public:
  Combiner(Effort& effort, const std::vector<RankEffort>& ranks) : effort_{effort} {
    for (const std::uint32_t index : effort.shown) {
      shown_.push_back(&ranks[index]);
      bin_bits_ = std::max(bin_bits_, ranks[index].bin_bits);
      effort.span = std::max(effort.span, ranks[index].span);
    }
    first_bin_ = bin_bits_ == 0 ? 1 : 0;
  }

  void fill() {
    make_ranges();
    const std::map<RegionKey, std::size_t> places = make_regions();
    for (std::size_t column = 0; column < shown_.size(); ++column) {
      for (const RankEffort::Series& series : shown_[column]->regions) {
        const auto place = places.find(series.key);
        add(place == places.end() ? effort_.regions.back() : effort_.regions[place->second], column,
            series.bins);
      }
      add(effort_.regions.back(), column, shown_[column]->other);
    }
  }

 private:
  /// Ranks in step are compared over the bins that they all fill alike.
  void make_ranges() {
    const std::uint64_t fewest = std::ranges::min(shown_, {}, &RankEffort::steps)->steps;
    const std::uint64_t last =
        effort_.is_in_step && fewest != effort_.steps ? fewest >> bin_bits_ << bin_bits_ : effort_.steps;
    for (std::uint64_t bin = first_bin_; bin << bin_bits_ < last; ++bin) {
      effort_.ranges.push_back(
          {std::max<std::uint64_t>((bin << bin_bits_) + 1, 2), std::min((bin + 1) << bin_bits_, last)});
    }
  }

  /// A region that some rank may have put with the small ones goes there on all, lest it seem idle there.
  std::map<RegionKey, std::size_t> make_regions() {
    struct Tally {
      Nanoseconds total = 0;
      std::size_t on_crowded_ranks = 0;
    };
    std::map<RegionKey, Tally> tallies;
    Nanoseconds all = 0;
    std::size_t crowded_ranks = 0;
    for (const RankEffort* rank : shown_) {
      crowded_ranks += rank->has_unlisted ? 1 : 0;
      all += sum_of(rank->other);
      for (const RankEffort::Series& series : rank->regions) {
        Tally& tally = tallies[series.key];
        tally.total += sum_of(series.bins);
        tally.on_crowded_ranks += rank->has_unlisted ? 1 : 0;
        all += sum_of(series.bins);
      }
    }
    for (const RankEffort* rank : shown_) {
      for (const RegionKey& key : rank->in_other) tallies.erase(key);
    }
    std::multimap<Nanoseconds, RegionKey, std::greater<>> by_total;
    for (const auto& [key, tally] : tallies) {
      if (tally.on_crowded_ranks == crowded_ranks) by_total.emplace(tally.total, key);
    }
    std::map<RegionKey, std::size_t> places;
    for (const auto& [total, key] : by_total) {
      if (!deserves_a_line(places.size(), total, all)) break;
      places.emplace(key, effort_.regions.size());
      Effort::Region& region = effort_.regions.emplace_back(blank_region(effort_));
      region.key = key;
      region.is_on_rank.flip();
    }
    effort_.regions.push_back(blank_region(effort_));
    return places;
  }

  void add(Effort::Region& region, std::size_t column, const std::vector<Nanoseconds>& bins) const {
    region.is_on_rank[column] = true;
    for (std::size_t own = first_bin_; own < bins.size(); ++own) {
      const std::size_t range = (own >> (bin_bits_ - shown_[column]->bin_bits)) - first_bin_;
      if (range >= effort_.ranges.size()) break;
      region.cells[range * shown_.size() + column] += bins[own];
      region.by_rank[column] += bins[own];
    }
  }

  Effort& effort_;
  std::vector<const RankEffort*> shown_;
  unsigned bin_bits_ = 0;
  std::size_t first_bin_ = 0;  ///< A bin with only step 1 is empty.
};

std::vector<Effort::Phase> phases_of(const std::vector<RankEffort>& ranks) {
  std::map<RegionId, std::vector<Nanoseconds>> times;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    for (const auto& [marker, time] : ranks[index].phases) {
      if (time > 0 || marker != kNoPhase) times.try_emplace(marker, ranks.size()).first->second[index] = time;
    }
  }
  std::vector<Effort::Phase> phases;
  phases.reserve(times.size());
  for (auto& [marker, by_rank] : times) phases.push_back({marker, std::move(by_rank)});
  return phases;
}

}  // namespace
}  // namespace effort

Effort combine_effort(const Definitions& definitions, const std::vector<Bytes>& by_location) {
  Effort result;
  std::vector<effort::RankEffort> ranks;
  for (std::size_t location = 0; location < by_location.size(); ++location) {
    if (by_location[location].empty()) continue;
    const effort::RankEffort& own = ranks.emplace_back(effort::RankEffort::unpack(by_location[location]));
    Effort::Rank& rank =
        result.ranks.emplace_back(Effort::Rank{definitions.locations[location].rank, own.steps});
    for (const auto& [marker, time] : own.phases) rank.time += time;
  }
  effort::choose_ranks(result);
  if (effort::CallKinds{definitions}.has_progress()) result.step_source = Effort::StepSource::Marker;
  if (!result.shown.empty()) {
    if (const effort::RankEffort& middle = ranks[result.shown[result.shown.size() / 2]]; middle.has_loop) {
      result.step_source = Effort::StepSource::Loop;
      result.loop = middle.loop;
    }
    effort::Combiner{result, ranks}.fill();
  }
  result.phases = effort::phases_of(ranks);
  effort::sum_up(result);
  return result;
}

}  // namespace tracefold
