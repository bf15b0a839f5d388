#include "analysis/compare/region_keys.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/compare/spellings.hpp"
#include "model/text.hpp"

namespace tracefold::comparing {
namespace {

using Renaming = std::map<std::string, std::string>;

std::string own_name(const Region& region) {
  return is_function(region.paradigm) ? std::string{without_clone_marks(region.name)} : region.name;
}

/// The names in several runs, and the name by which each is matched.
class NameMatcher {
 public:
  explicit NameMatcher(std::span<const MeasuredRun> runs) : renamings_(runs.size()) {
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const reporting::RegionAdder visited{runs[run].tree()};
      for (const RegionId id : visited.regions()) add(run, runs[run].report.definitions.regions[id]);
    }
    for (const auto& [stem, family] : by_stem_) match_places(stem, family);
    for (const auto& [bare, family] : by_bare_name_) match_spellings(family);
  }

  [[nodiscard]] std::string shared_name(std::size_t run, const std::string& name) const {
    return renamings_[run].contains(name) ? renamings_[run].at(name) : name;
  }
  [[nodiscard]] bool has_moved_places() const { return has_moved_places_; }

 private:
  using Places = std::map<std::uint64_t, std::string>;
  /// By run, of those that have any.
  template <class Names>
  using Family = std::map<std::size_t, Names>;

  void add(std::size_t run, const Region& region) {
    const std::string name = own_name(region);
    if (const std::optional<PlacedName> placed = placed_name(name)) {
      by_stem_[placed->stem][run][placed->place] = name;
      if (region.paradigm == Paradigm::Sampling) sampled_stems_.insert(placed->stem);
    } else if (is_function(region.paradigm)) {
      by_bare_name_[bare_name(name)][run].insert(name);
    }
  }

  /// Lines and addresses move between builds, but keep their order.
  void match_places(const std::string& stem, const Family<Places>& family) {
    std::map<std::string, std::size_t> runs_with;
    std::set<std::size_t> sizes;
    for (const auto& [run, places] : family) {
      sizes.insert(places.size());
      for (const auto& [place, name] : places) ++runs_with[name];
    }
    if (runs_with.size() == *sizes.rbegin()) return;
    has_moved_places_ = true;
    // Which functions get a sample is chance, so their number says nothing.
    const bool goes_by_order = sizes.size() == 1 && !sampled_stems_.contains(stem);
    for (const auto& [run, places] : family) {
      auto latest = family.rbegin()->second.begin();
      for (const auto& [place, name] : places) {
        if (goes_by_order) renamings_[run][name] = (latest++)->second;
        if (!goes_by_order && runs_with[name] < family.size()) renamings_[run][name] = stem + '?';
      }
    }
  }

  /// Overloads need their exact names.
  void match_spellings(const Family<std::set<std::string>>& family) {
    if (std::ranges::any_of(family, [](const auto& own) { return own.second.size() > 1; })) return;
    for (const auto& [run, names] : family)
      renamings_[run][*names.begin()] = *family.rbegin()->second.begin();
  }

  std::map<std::string, Family<Places>> by_stem_;
  std::set<std::string> sampled_stems_;
  std::map<std::string, Family<std::set<std::string>>> by_bare_name_;
  std::vector<Renaming> renamings_;
  bool has_moved_places_ = false;
};

}  // namespace

RegionKeys::RegionKeys(std::span<const MeasuredRun> runs)
    : regions_{{"[outside all regions]", "", "", 0, Paradigm::Measurement, RegionRole::Program}} {
  const NameMatcher matcher{runs};
  std::map<std::string, Key> by_shared_name;
  const auto key_of = [&](std::size_t run, const Region& region) {
    const std::string name = matcher.shared_name(run, own_name(region));
    const Key key = by_shared_name.try_emplace(name, static_cast<Key>(regions_.size())).first->second;
    regions_.resize(std::max<std::size_t>(regions_.size(), key + 1));
    regions_[key] = region;
    regions_[key].name = name;
    return by_own_name_[region.name] = key;
  };
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const CallTree& tree = runs[run].tree();
    std::vector<Key> by_region(runs[run].report.definitions.regions.size(), kNone);
    std::vector<Key>& keys = keys_.emplace_back(tree.size(), kProgram);
    for (PathId path = 1; path < tree.size(); ++path) {
      if (runs[run].is_program(path)) continue;
      Key& key = by_region[tree[path].region];
      if (key == kNone) key = key_of(run, runs[run].region_at(path));
      keys[path] = key;
    }
  }
  if (matcher.has_moved_places()) {
    notes_.emplace_back(
        "Some regions are named by lines or addresses that differ between the runs. They are matched in "
        "their "
        "order, or where their numbers differ, added up under a name that ends in '?'.");
  }
  is_hidden_.resize(size());
  hide_muted(runs);
  hide_unrecorded_functions(runs);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    std::vector<bool>& is_merged = is_merged_.emplace_back(runs[run].tree().size());
    for (PathId path = 1; path < is_merged.size(); ++path) {
      const Region& region = runs[run].region_at(path);
      const bool is_split_off =
          at(run, path) == at(run, runs[run].tree()[path].parent) && region.name != own_name(region);
      is_merged[path] = at(run, path) == kProgram || is_hidden_[at(run, path)] || is_split_off;
    }
  }
}

void RegionKeys::hide_muted(std::span<const MeasuredRun> runs) {
  std::vector<std::string> names;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const Intrusion& intrusion = runs[run].report.definitions.run.intrusion;
    for (PathId path = 1; path < keys_[run].size(); ++path) {
      const Key key = at(run, path);
      if (is_hidden_[key] || intrusion.muting_of(runs[run].tree()[path].region) == nullptr) continue;
      is_hidden_[key] = true;
      names.push_back(regions_[key].name);
    }
  }
  if (!names.empty())
    notes_.push_back("Functions that any run muted count as their callers in all: " + some_of(names) + ".");
}

void RegionKeys::hide_unrecorded_functions(std::span<const MeasuredRun> runs) {
  for (std::size_t run = 0; run < runs.size(); ++run) {
    std::vector<bool> is_there(size());
    bool has_functions = false;
    for (PathId path = 1; path < keys_[run].size(); ++path) {
      is_there[at(run, path)] = true;
      has_functions |= at(run, path) != kProgram && is_function(runs[run].region_at(path).paradigm);
    }
    bool hides_any = false;
    for (Key key = 1; key < size() && !has_functions; ++key) {
      if (is_there[key] || is_hidden_[key] || !is_function(regions_[key].paradigm)) continue;
      is_hidden_[key] = true;
      hides_any = true;
    }
    if (hides_any)
      notes_.push_back(runs[run].summary.name + " has no functions, so those of other runs are not shown.");
  }
}

std::optional<Key> RegionKeys::find(const std::string& name) const {
  if (by_own_name_.contains(name)) return by_own_name_.at(name);
  std::vector<Key> alike;
  for (Key key = 1; key < size(); ++key) {
    if (bare_name(regions_[key].name) == bare_name(name)) alike.push_back(key);
  }
  return alike.size() == 1 ? std::optional{alike.front()} : std::nullopt;
}

std::string some_of(std::span<const std::string> names) {
  constexpr std::size_t kMostNames = 3;
  if (names.size() <= kMostNames) return joined(names, ", ");
  return joined(names.first(kMostNames), ", ") + " and " + std::to_string(names.size() - kMostNames) +
         " more";
}

}  // namespace tracefold::comparing
