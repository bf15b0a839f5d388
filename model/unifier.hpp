#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

/// Translates the ids of one set of definitions to those of another.
struct IdMap {
  std::vector<RegionId> regions;
  std::vector<SiteId> sites;
  std::vector<CommId> communicators;
  std::vector<LabelId> labels;
};

/// Gives equal regions, sites, communicators and labels from many threads and ranks one id each.
class Unifier {
 public:
  /// Adds to `target`, whose own ids stay as they are.
  explicit Unifier(Definitions& target);

  RegionId add(const Region& region);
  SiteId add(const Site& site);
  /// The parent is an id of the target.
  CommId add(const Communicator& communicator);
  LabelId add(const Label& label);
  IdMap add_all(const Definitions& other);

 private:
  using RegionKey = std::tuple<Paradigm, RegionRole, std::string, std::string, std::string, std::uint32_t>;
  using SiteKey = std::pair<std::string, std::uint64_t>;
  using CommKey = std::tuple<Communicator::Kind, CommId, std::uint32_t, std::uint32_t, RankList, RankList>;

  static RegionKey key_of(const Region& region);
  static SiteKey key_of(const Site& site);
  static CommKey key_of(const Communicator& communicator);
  static const Label& key_of(const Label& label) { return label; }  // NOLINT(*-const-ref-from-parameter)

  template <class Key, class Item>
  static std::uint32_t intern(std::map<Key, std::uint32_t>& ids, std::vector<Item>& items, const Item& item);

  Definitions& target_;
  std::map<RegionKey, RegionId> regions_;
  std::map<SiteKey, SiteId> sites_;
  std::map<CommKey, CommId> communicators_;
  std::map<Label, LabelId> labels_;
};

}  // namespace tracefold
