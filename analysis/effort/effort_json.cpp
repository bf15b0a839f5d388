#include <algorithm>

#include "analysis/effort/ranking.hpp"
#include "analysis/effort/spread.hpp"
#include "format/json_output.hpp"

namespace tracefold {
namespace effort {
namespace {

Json seconds_list(std::span<const Nanoseconds> times) {
  Json list = Json::array();
  for (const Nanoseconds time : times) list.push_back(to_seconds(time));
  return list;
}

Json border_json(const Definitions& definitions, const Border& border, bool is_start) {
  const std::string source = source_of(definitions, border);
  return {{"text", border_text(definitions, border, is_start)},
          {"call", border.is_call() ? Json(definitions.regions[border.region].name) : Json()},
          {"source", source.empty() ? Json() : Json(source)}};
}

Json phase_json(const Definitions& definitions, RegionId marker) {
  return marker == kNoPhase ? Json() : Json(phase_name(definitions, marker));
}

/// Null stands for steps that a rank did not reach.
Json cells_json(const Effort& effort, const Effort::Region& region) {
  const std::size_t columns = effort.shown.size();
  Json rows = Json::array();
  for (std::size_t range = 0; range < effort.ranges.size(); ++range) {
    Json& row = rows.emplace_back(seconds_list(std::span{region.cells}.subspan(range * columns, columns)));
    for (std::size_t column = 0; column < columns; ++column) {
      if (effort.ranks[effort.shown[column]].steps < effort.ranges[range].first) row[column] = nullptr;
    }
  }
  return rows;
}

Json gap_json(const Definitions& definitions, const Histogram& gaps) {
  return {{"count", gaps.count},
          {"seconds", to_seconds(gaps.sum)},
          {"min_seconds", to_seconds(gaps.min)},
          {"min_rank", definitions.locations[gaps.min_location].rank},
          {"max_seconds", to_seconds(gaps.max)},
          {"max_rank", definitions.locations[gaps.max_location].rank}};
}

Json region_json(const Definitions& definitions, const Effort& effort, const Effort::Region& region) {
  const std::optional<RegionKey>& key = region.key;
  Json object{{"name", key ? region_text(definitions, *key) : "other"},
              {"from", key ? border_json(definitions, key->from, true) : Json()},
              {"to", key ? border_json(definitions, key->to, false) : Json()},
              {"phase", key ? phase_json(definitions, key->phase) : Json()},
              {"seconds", to_seconds(region.total)},
              {"seconds_by_rank", seconds_list(region.by_rank)},
              {"by_rank_is_estimate", region.is_estimate}};
  if (effort.has_timestamps) object["seconds_by_step"] = cells_json(effort, region);
  if (region.heaviest_gap.count > 0) object["heaviest_gap"] = gap_json(definitions, region.heaviest_gap);
  return object;
}

Json turns_json(const Definitions& definitions, const Effort::Turns& turns) {
  Json outliers = Json::array();
  for (const Effort::Turns::Outlier& outlier : turns.outliers)
    outliers.push_back({{"round", outlier.round}, {"rank", outlier.rank}, {"factor", outlier.factor}});
  return {{"from", border_json(definitions, turns.from, true)},
          {"to", border_json(definitions, turns.to, false)},
          {"rounds", turns.rounds},
          {"excess", turns.excess},
          {"lasting", turns.lasting},
          {"outliers", std::move(outliers)}};
}

}  // namespace
}  // namespace effort

Json json_of(const Definitions& definitions, const Effort& effort) {
  constexpr std::array kSources{"none", "progress", "loop"};
  const bool has_loop = effort.step_source == Effort::StepSource::Loop;
  Json object{{"steps", effort.steps},
              {"steps_from", kSources[static_cast<std::size_t>(effort.step_source)]},
              {"loop", has_loop ? effort::border_json(definitions, effort.loop.head, true) : Json()},
              {"in_step", effort.is_in_step}};
  for (const char* list : {"all_ranks", "ranks", "step_ranges", "regions", "phases", "turns"})
    object[list] = Json::array();
  for (const Effort::Rank& rank : effort.ranks)
    object["all_ranks"].push_back(
        {{"rank", rank.rank}, {"steps", rank.steps}, {"seconds", to_seconds(rank.time)}});
  for (const std::uint32_t index : effort.shown) object["ranks"].push_back(effort.ranks[index].rank);
  for (const Effort::Range& range : effort.ranges)
    object["step_ranges"].push_back(Json::array({range.first, range.last}));
  for (const Effort::Region& region : effort.regions)
    object["regions"].push_back(effort::region_json(definitions, effort, region));
  for (const Effort::Phase& phase : effort.phases) {
    object["phases"].push_back({{"name", effort::phase_json(definitions, phase.marker)},
                                {"seconds", to_seconds(effort::sum_of(phase.by_rank))},
                                {"seconds_by_rank", effort::seconds_list(phase.by_rank)},
                                {"by_rank_is_estimate", phase.is_estimate}});
  }
  for (const Effort::Turns& turns : effort.turns)
    object["turns"].push_back(effort::turns_json(definitions, turns));
  const std::optional<Drift> drift = drift_of(definitions, effort);
  object["drift"] =
      drift ? Json{{"text", drift->text}, {"source", drift->source}, {"seconds", drift->seconds}} : Json();
  object["needs_exact_timing"] = effort.needs_exact_timing;
  return object;
}

}  // namespace tracefold
