#include "analysis/text/places.hpp"

namespace tracefold {

std::string without_folders(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string site_text(const Definitions& definitions, SiteId site) {
  const Site& place = definitions.sites.at(site);
  return place.module.empty() ? "" : without_folders(place.to_string());
}

std::string call_text(const Definitions& definitions, RegionId region, SiteId site) {
  const std::string& name = definitions.regions.at(region).name;
  const std::string place = site_text(definitions, site);
  return place.empty() ? name : name + " at " + place;
}

}  // namespace tracefold
