#include "analysis/explain/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/text/places.hpp"
#include "model/support/text.hpp"

namespace tracefold::explain {
namespace {

/// The name of an OpenMP construct ends in its source.
bool adds_to(const std::string& name, const std::string& source) {
  return !source.empty() && !name.ends_with("@" + source);
}

}  // namespace

std::vector<std::string> Wording::names_of(PathId path) const {
  std::vector<std::string> names;
  for (; path != CallTree::kTop; path = tree_[path].parent) names.push_back(region_of(path).name);
  std::ranges::reverse(names);
  return names;
}

std::string Wording::source_of(PathId path) const {
  if (path == CallTree::kTop || region_of(path).line == 0) return {};
  return fmt::format("{}:{}", without_folders(region_of(path).file), region_of(path).line);
}

std::string Wording::source_of(waits::Spot call) const {
  if (std::string site = site_text(definitions_, call.site); !site.empty()) return site;
  if (std::string own = source_of(call.path); !own.empty()) return own;
  return call.path == CallTree::kTop ? "" : source_of(tree_[call.path].parent);
}

std::string Wording::code(PathId path) const {
  if (path == CallTree::kTop || region_of(path).role == RegionRole::Program) return "uninstrumented code";
  const std::string source = source_of(path);
  return printable(region_of(path).name + (adds_to(region_of(path).name, source) ? " (" + source + ")" : ""));
}

std::string Wording::call(waits::Spot call) const {
  if (call.path == CallTree::kTop) return "its end";
  std::string name = printable(region_of(call.path).name);
  if (!definitions_.sites[call.site].module.empty())
    return adds_to(name, source_of(call)) ? name + " at " + printable(source_of(call)) : name;
  const PathId caller = tree_[call.path].parent;
  if (caller == CallTree::kTop || region_of(caller).role == RegionRole::Program) return name;
  return name + " in " + code(caller);
}

std::string Wording::path_text(waits::Spot spot) const {
  constexpr std::size_t kMostNames = 3;
  if (spot.path == CallTree::kTop) return {};
  std::string text = region_of(spot.path).name;
  std::size_t shown = 1;
  for (PathId path = tree_[spot.path].parent;
       path != CallTree::kTop && region_of(path).role != RegionRole::Program && shown <= kMostNames;
       path = tree_[path].parent)
    text.insert(0, (shown++ == kMostNames ? "..." : region_of(path).name) + " > ");
  const std::string source = spot.site != kUnknownSite ? source_of(spot) : source_of(spot.path);
  return printable(adds_to(text, source) ? text + "  (" + source + ")" : text);
}

std::string percent_text(double part) { return fmt::format("{:.{}f}%", 100 * part, part < 0.0995 ? 1 : 0); }

std::string overlap_text(double overlap) {
  constexpr double kNextToNone = 0.001;
  return overlap < kNextToNone
             ? "The messages do not overlap computation."
             : "At most " + percent_text(overlap) + " of the messages' time overlaps computation.";
}

}  // namespace tracefold::explain
