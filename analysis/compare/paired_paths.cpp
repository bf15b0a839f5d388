#include "analysis/compare/paired_paths.hpp"

#include <map>
#include <set>

namespace tracefold::comparing {
namespace {

/// Goes down both trees at once, without recursion, since they can be of any depth.
class PathPairer {
 public:
  PathPairer(std::span<const MeasuredRun> runs, const RegionKeys& keys) : keys_{keys} {
    for (const std::size_t side : kSides) {
      children_[side] = runs[side].tree().children();
      is_lifted_[side].resize(children_[side].size());
      result_.shared[side].resize(children_[side].size());
    }
  }

  PairedPaths pair() && {
    const std::vector<PathId> top{CallTree::kTop};
    pending_.push_back({result_.tree.child(CallTree::kTop, RegionKeys::kProgram), {top, top}});
    while (!pending_.empty()) {
      Step step = std::move(pending_.back());
      pending_.pop_back();
      take(step);
    }
    result_.bypassed.assign(bypassed_.begin(), bypassed_.end());
    return std::move(result_);
  }

 private:
  using Callees = std::map<Key, std::vector<PathId>>;
  struct Step {
    PathId shared;
    Pair<std::vector<PathId>> own;
  };

  void take(Step& step) {
    const Pair<Callees> direct{callees_of(0, step), callees_of(1, step)};
    Pair<Callees> all = direct;
    for (const std::size_t side : kSides) lift(side, direct[1 - side], all[side]);
    std::map<Key, Pair<std::vector<PathId>>> both;
    for (const std::size_t side : kSides) {
      for (auto& [key, paths] : all[side]) both[key][side] = std::move(paths);
    }
    for (auto& [key, paths] : both)
      pending_.push_back({result_.tree.child(step.shared, key), std::move(paths)});
  }

  /// Also assigns the step's paths, and those merged into them.
  Callees callees_of(std::size_t side, Step& step) {
    Callees callees;
    for (std::vector<PathId>& paths = step.own[side]; !paths.empty();) {
      const PathId path = paths.back();
      paths.pop_back();
      result_.shared[side][path] = step.shared;
      for (const PathId child : children_[side][path]) {
        if (is_lifted_[side][child]) continue;
        (keys_.is_merged(side, child) ? paths : callees[keys_.at(side, child)]).push_back(child);
      }
    }
    return callees;
  }

  /// Looks below the callees that only `side` has for those that only the other has, and moves them up.
  void lift(std::size_t side, const Callees& others, Callees& own) {
    std::set<Key> wanted;
    for (const auto& [key, paths] : others) {
      if (!own.contains(key)) wanted.insert(key);
    }
    if (wanted.empty()) return;
    for (const auto& [key, paths] : own) {
      for (std::vector<PathId> below = others.contains(key) ? std::vector<PathId>{} : paths;
           !below.empty();) {
        const PathId path = below.back();
        below.pop_back();
        for (const PathId child : children_[side][path]) {
          const Key callee = keys_.at(side, child);
          if (is_lifted_[side][child]) continue;
          if (keys_.is_merged(side, child) || !others.contains(callee)) {
            below.push_back(child);
          } else if (wanted.contains(callee)) {
            is_lifted_[side][child] = true;
            own[callee].push_back(child);
            bypassed_.insert(key);
          }
        }
      }
    }
  }

  const RegionKeys& keys_;
  Pair<std::vector<std::vector<PathId>>> children_;
  Pair<std::vector<bool>> is_lifted_;
  std::vector<Step> pending_;
  std::set<Key> bypassed_;
  PairedPaths result_;
};

}  // namespace

PairedPaths pair_paths(std::span<const MeasuredRun> runs, const RegionKeys& keys) {
  return PathPairer{runs, keys}.pair();
}

}  // namespace tracefold::comparing
