#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/report/intrusion.hpp"
#include "analysis/report/text_parts.hpp"
#include "analysis/score/score.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "format/intrusion_json.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

struct GroupName {
  const char* key;
  const char* title;
};
constexpr std::array<GroupName, kScoreGroups> kGroupNames{{{"mpi", "MPI calls"},
                                                           {"path_to_mpi", "functions on a path to MPI"},
                                                           {"function", "other functions"},
                                                           {"user", "user regions"},
                                                           {"other", "the program and other regions"}}};

const GroupName& name_of(ScoreGroup group) { return kGroupNames[static_cast<std::size_t>(group)]; }

struct GroupTotals {
  std::size_t regions = 0;
  std::uint64_t visits = 0;
  Nanoseconds exclusive = 0;
  Sizes sizes;
};

std::array<GroupTotals, kScoreGroups> totals_by_group(const Score& score) {
  std::array<GroupTotals, kScoreGroups> groups{};
  for (const ScoredRegion& scored : score.regions) {
    GroupTotals& group = groups[static_cast<std::size_t>(scored.group)];
    ++group.regions;
    group.visits += scored.visits;
    group.exclusive += scored.exclusive;
    group.sizes.otf2 += score.sizes.by_region[scored.region].otf2;
    group.sizes.folded += score.sizes.by_region[scored.region].folded;
  }
  return groups;
}

std::uint64_t whole(double bytes) {
  constexpr double kMost = 1e19;  // A damaged profile may have any number of visits.
  return static_cast<std::uint64_t>(std::round(std::min(bytes, kMost)));
}

double seconds_per_visit(const ScoredRegion& scored) {
  return to_seconds(scored.inclusive) / static_cast<double>(scored.visits);
}

std::vector<std::string> excluded_names(const Score& score) {
  std::vector<std::string> names;
  for (const ScoredRegion& scored : score.regions) {
    if (score.filter.excluded[scored.region])
      names.push_back(score.run.definitions.regions[scored.region].name);
  }
  return names;
}

void write_totals(std::ostream& out, const Score& score, bool has_filter) {
  const Definitions& definitions = score.run.definitions;
  const bool knows_overhead = score.filter.overhead.has_value();
  Table rows{{"OTF2", "largest rank", "folded, exact"}};
  if (knows_overhead) rows.back().emplace_back("overhead");
  rows.back().emplace_back("estimate");
  const auto add = [&](const SizeEstimate& sizes, const Overhead& overhead, const char* title) {
    rows.push_back({size_text(whole(sizes.total.otf2)), size_text(whole(sizes.largest_rank_otf2)),
                    size_text(whole(sizes.total.folded))});
    if (knows_overhead) {
      rows.back().push_back(fmt::format("{}, {}", duration_text(to_seconds(overhead.total())),
                                        share_text(overhead.total(), definitions.wall_time())));
    }
    rows.back().emplace_back(title);
  };
  add(score.sizes, definitions.run.intrusion.worst, "as recorded");
  if (has_filter) add(score.filter.sizes, score.filter.overhead.value_or(Overhead{}), "with the filter");
  write_table(out, rows);
}

void write_groups(std::ostream& out, const Score& score) {
  Table rows{{"OTF2", "folded", "visits", "exclusive", "regions", "group"}};
  std::size_t index = 0;
  for (const GroupTotals& group : totals_by_group(score)) {
    const char* title = kGroupNames[index++].title;
    if (group.regions == 0) continue;
    rows.push_back({size_text(whole(group.sizes.otf2)), size_text(whole(group.sizes.folded)),
                    count_text(group.visits), duration_text(to_seconds(group.exclusive)),
                    count_text(group.regions), title});
  }
  write_table(out, rows);
}

void write_regions(std::ostream& out, const Score& score, std::size_t limit) {
  const Definitions& definitions = score.run.definitions;
  Table rows{{"OTF2", "folded", "visits", "per visit", "group", "filter", "region"}};
  for (const ScoredRegion& scored : std::span{score.regions}.first(std::min(limit, score.regions.size()))) {
    const Sizes& sizes = score.sizes.by_region[scored.region];
    const bool is_muted = definitions.run.intrusion.muting_of(scored.region) != nullptr;
    rows.push_back({size_text(whole(sizes.otf2)), size_text(whole(sizes.folded)),
                    count_text(scored.visits) + (is_muted ? "+" : ""),
                    duration_text(seconds_per_visit(scored)), name_of(scored.group).key,
                    score.filter.excluded[scored.region] ? "out" : "-",
                    label_of(definitions.regions[scored.region]) + (is_muted ? "  [muted]" : "")});
  }
  write_table(out, rows);
  reporting::write_more(out, limit, score.regions.size(), "region");
}

void write_advice(std::ostream& out, const Score& score, std::size_t excluded) {
  const Intrusion& intrusion = score.run.definitions.run.intrusion;
  const FilterEffect& filter = score.filter;
  if (!intrusion.muted.empty())
    out << "Muted functions count only until they were muted, as they would in a trace with throttling on.\n";
  if (!intrusion.filter.empty()) {
    out << "This run already had the filter " << printable(intrusion.filter)
        << ", whose regions are not counted. To add to it, give it as --filter, with -o.\n";
  }
  const std::string regions = reporting::counted(excluded, "region");
  if (!filter.is_proposed) {
    out << fmt::format("{} excludes {} of this run.\n", printable(filter.file), regions);
  } else if (excluded == 0) {
    out << "No function is worth filtering out.\n";
  } else if (filter.file.empty()) {
    out << fmt::format("The proposed filter excludes {}; -o FILE writes it.\n", regions);
  } else {
    out << fmt::format(
        "The proposed filter is in {}, and excludes {}. Name it in TRACEFOLD_FILTER to use it.\n",
        printable(filter.file), regions);
  }
}

Json json_of(const SizeEstimate& sizes) {
  return {{"otf2_bytes", whole(sizes.total.otf2)},
          {"largest_rank", sizes.largest_rank},
          {"largest_rank_otf2_bytes", whole(sizes.largest_rank_otf2)},
          {"folded_bytes", whole(sizes.total.folded)}};
}

Json filtered_json(const Score& score) {
  const FilterEffect& filter = score.filter;
  Json json{{"file", filter.file.empty() ? Json{} : Json(filter.file)},
            {"proposed", filter.is_proposed},
            {"excluded", excluded_names(score)}};
  json.update(json_of(filter.sizes));
  if (filter.overhead) {
    json["overhead"] = json_of(*filter.overhead);
    json["overhead"]["share"] = to_seconds(filter.overhead->total()) /
                                to_seconds(std::max<Nanoseconds>(score.run.definitions.wall_time(), 1));
  }
  return json;
}

}  // namespace

void write_text(std::ostream& out, const Score& score, std::size_t limit) {
  const std::size_t excluded = excluded_names(score).size();
  out << headline_of(score.run.definitions) << '\n';
  write_warnings(out, score.run.definitions.run);
  write_totals(out << '\n', score, excluded > 0);
  write_groups(out << '\n', score);
  write_regions(out << '\n', score, limit);
  write_advice(out << '\n', score, excluded);
}

void write_json(std::ostream& out, const Score& score) {
  const Definitions& definitions = score.run.definitions;
  Json json{{"ranks", definitions.processes.size()},
            {"seconds", to_seconds(definitions.wall_time())},
            {"complete", definitions.run.complete},
            {"warnings", definitions.run.warnings}};
  json.update(json_of(score.sizes));
  json.update(intrusion_json(definitions));
  json["filtered"] = filtered_json(score);
  std::size_t index = 0;
  for (const GroupTotals& group : totals_by_group(score)) {
    json["groups"][kGroupNames[index++].key] = {{"regions", group.regions},
                                                {"visits", group.visits},
                                                {"exclusive_seconds", to_seconds(group.exclusive)},
                                                {"otf2_bytes", whole(group.sizes.otf2)},
                                                {"folded_bytes", whole(group.sizes.folded)}};
  }
  Json& regions = json["regions"] = Json::array();
  for (const ScoredRegion& scored : score.regions) {
    const Region& region = definitions.regions[scored.region];
    regions.push_back({{"name", region.name},
                       {"file", region.file},
                       {"line", region.line},
                       {"group", name_of(scored.group).key},
                       {"visits", scored.visits},
                       {"seconds_per_visit", seconds_per_visit(scored)},
                       {"otf2_bytes", whole(score.sizes.by_region[scored.region].otf2)},
                       {"folded_bytes", whole(score.sizes.by_region[scored.region].folded)},
                       {"muted", definitions.run.intrusion.muting_of(scored.region) != nullptr},
                       {"excluded", static_cast<bool>(score.filter.excluded[scored.region])}});
  }
  write_object(out, json);
}

}  // namespace tracefold
