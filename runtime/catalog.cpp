#include "runtime/catalog.hpp"

namespace tracefold {

RegionId Catalog::region_at(Word header) {
  return region_ids_.find_or_add(header, [&] {
    regions_.push_back({type_of(header) == RecordType::LibraryEnter ? Paradigm::Mpi : Paradigm::Compiler,
                        payload_of(header),
                        {}});
    return static_cast<RegionId>(regions_.size() - 1);
  });
}

SiteId Catalog::site_at(Word address) {
  if (address == 0) return kUnknownSite;
  return site_ids_.find_or_add(address, [&] {
    sites_.push_back(address);
    return static_cast<SiteId>(sites_.size() - 1);
  });
}

Catalog::Call Catalog::user_region(std::string_view name, Word site) {
  auto known = user_ids_.find(name);
  if (known == user_ids_.end()) {
    known = user_ids_.emplace(name, static_cast<RegionId>(regions_.size())).first;
    regions_.push_back({Paradigm::User, site, known->first});
  }
  return {known->second, site_at(site)};
}

}  // namespace tracefold
