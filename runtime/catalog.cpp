#include "runtime/catalog.hpp"

namespace tracefold {

RegionId Catalog::region_at(Word header) {
  return region_ids_.find_or_add(header, [&] {
    regions_.push_back({type_of(header) == RecordType::LibraryEnter ? Paradigm::Mpi : Paradigm::Compiler,
                        {payload_of(header)},
                        {}});
    return static_cast<RegionId>(regions_.size() - 1);
  });
}

SiteId Catalog::site_at(Word address) {
  if (address == 0) return kUnknownSite;
  return site_ids_.find_or_add(address, [&] {
    sites_.push_back({address});
    return static_cast<SiteId>(sites_.size() - 1);
  });
}

Catalog::Call Catalog::user_region(std::string_view name, Word site) {
  auto known = user_ids_.find(name);
  if (known == user_ids_.end()) {
    known = user_ids_.emplace(name, static_cast<RegionId>(regions_.size())).first;
    regions_.push_back({Paradigm::User, {}, known->first});
  }
  return {known->second, site_at(site)};
}

void Catalog::note_muted(Word header, Nanoseconds time) {
  const RegionId* region = region_ids_.find(header);
  if (region != nullptr && regions_[*region].muted_at == 0) regions_[*region].muted_at = time;
}

void Catalog::retire(const Module& unloaded) {
  const auto pin = [&unloaded](CodeAddress& code) {
    if (code.unloaded == nullptr && unloaded.contains(code.address)) code.unloaded = &unloaded;
  };
  for (RegionSource& region : regions_) pin(region.code);
  for (CodeAddress& site : sites_) pin(site);
  const auto is_gone = [&unloaded](Word header) { return unloaded.contains(payload_of(header)); };
  calls_.erase_keys_if([&is_gone](const auto& call) { return is_gone(call.first) || is_gone(call.second); });
  region_ids_.erase_keys_if(is_gone);
  site_ids_.erase_keys_if(is_gone);
}

}  // namespace tracefold
