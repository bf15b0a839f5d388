#include "analysis/effort/region_key.hpp"

#include <fmt/format.h>

#include "analysis/text/places.hpp"
#include "model/markers.hpp"

namespace tracefold::effort {

std::string border_text(const Definitions& definitions, const Border& border, bool is_start) {
  if (border.region == kSeveral) return "one of several calls";
  if (!border.is_call()) {
    return fmt::format("the {} of the {}", is_start ? "start" : "end",
                       border.region == kStepEdge ? "step" : "program");
  }
  std::string text = call_text(definitions, border.region, border.site);
  if (border.caller != kNone && definitions.regions[border.caller].role != RegionRole::Program)
    text += " in " + definitions.regions[border.caller].name;
  return text;
}

std::string phase_name(const Definitions& definitions, RegionId marker) {
  if (marker == kNoPhase) return "(no phase)";
  if (marker == kSeveral) return "(several phases)";
  return definitions.regions[marker].name.substr(kPhaseMarker.size());
}

std::string region_text(const Definitions& definitions, const RegionKey& key) {
  std::string text = fmt::format("from {} to {}", border_text(definitions, key.from, true),
                                 border_text(definitions, key.to, false));
  if (key.phase < kSeveral && key.phase != key.from.region)
    text += ", in phase " + phase_name(definitions, key.phase);
  return text;
}

std::string source_of(const Definitions& definitions, const Border& border) {
  if (border.site != kUnknownSite) return definitions.sites[border.site].to_string();
  if (border.caller == kNone || definitions.regions[border.caller].line == 0) return "";
  return fmt::format("{}:{}", definitions.regions[border.caller].file,
                     definitions.regions[border.caller].line);
}

}  // namespace tracefold::effort
