// A run's Intrusion in JSON, as the manifest and the commands give it.
#pragma once

#include <span>

#include "format/json_output.hpp"
#include "model/definitions.hpp"

namespace tracefold {

inline Json json_of(const Overhead& overhead) {
  return {{"seconds", to_seconds(overhead.total())},
          {"hook_seconds", to_seconds(overhead.hooks)},
          {"drain_seconds", to_seconds(overhead.drains)},
          {"start_up_seconds", to_seconds(overhead.start_up)}};
}

/// An object with `muted`, and with `filter` and `overhead` where the run has them.
inline Json json_of(const Intrusion& intrusion, std::span<const Region> regions) {
  Json json{{"muted", Json::array()}};
  for (const MutedFunction& function : intrusion.muted) {
    const Region& region = regions[function.region];
    json["muted"].push_back({{"name", region.name},
                             {"file", region.file},
                             {"line", region.line},
                             {"ranks", function.ranks},
                             {"earliest_seconds", to_seconds(function.earliest)},
                             {"latest_seconds", to_seconds(function.latest)}});
  }
  if (!intrusion.filter.empty()) json["filter"] = intrusion.filter;
  if (intrusion.knows_overhead()) {
    json["overhead"] = {{"worst", json_of(intrusion.worst)}, {"mean", json_of(intrusion.mean)}};
    json["overhead"]["worst"]["rank"] = intrusion.worst_rank;
  }
  return json;
}

}  // namespace tracefold
