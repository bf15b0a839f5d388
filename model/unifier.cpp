#include "model/unifier.hpp"

namespace tracefold {

Unifier::Unifier(Definitions& target) : target_{target} {
  for (RegionId id = 0; id < target.regions.size(); ++id) regions_.emplace(key_of(target.regions[id]), id);
  for (SiteId id = 0; id < target.sites.size(); ++id) sites_.emplace(key_of(target.sites[id]), id);
  for (CommId id = 0; id < target.communicators.size(); ++id) {
    communicators_.emplace(key_of(target.communicators[id]), id);
  }
  for (LabelId id = 0; id < target.labels.size(); ++id) labels_.emplace(target.labels[id], id);
}

Unifier::RegionKey Unifier::key_of(const Region& region) {
  // A run has one root, named after rank 0's program, even if ranks run different ones.
  if (region.role == RegionRole::Program) return {region.paradigm, region.role, "", "", "", 0};
  return {region.paradigm, region.role, region.name, region.canonical_name, region.file, region.line};
}

Unifier::SiteKey Unifier::key_of(const Site& site) { return {site.module, site.offset}; }

Unifier::CommKey Unifier::key_of(const Communicator& communicator) {
  return {communicator.kind,     communicator.parent,  communicator.tag,
          communicator.sequence, communicator.members, communicator.other_members};
}

template <class Key, class Item>
std::uint32_t Unifier::intern(std::map<Key, std::uint32_t>& ids, std::vector<Item>& items, const Item& item) {
  const auto [entry, added] = ids.try_emplace(key_of(item), static_cast<std::uint32_t>(items.size()));
  if (added) items.push_back(item);
  return entry->second;
}

RegionId Unifier::add(const Region& region) { return intern(regions_, target_.regions, region); }

SiteId Unifier::add(const Site& site) { return intern(sites_, target_.sites, site); }

CommId Unifier::add(const Communicator& communicator) {
  return intern(communicators_, target_.communicators, communicator);
}

LabelId Unifier::add(const Label& label) { return intern(labels_, target_.labels, label); }

IdMap Unifier::add_all(const Definitions& other) {
  IdMap map;
  for (const Region& region : other.regions) map.regions.push_back(add(region));
  for (const Site& site : other.sites) map.sites.push_back(add(site));
  for (Communicator communicator : other.communicators) {
    if (communicator.parent != kNone) communicator.parent = map.communicators.at(communicator.parent);
    map.communicators.push_back(add(communicator));
  }
  for (const Label& label : other.labels) map.labels.push_back(add(label));
  return map;
}

}  // namespace tracefold
