#include "runtime/session/region_index.hpp"

#include <algorithm>

#include "runtime/recorder/thread_recorder.hpp"

namespace tracefold {
namespace {

/// "grid::sweep" for "grid::sweep(int) const".
std::string without_parameters(const std::string& name) {
  std::size_t depth = 0;
  for (std::size_t at = name.rfind(')'); at < name.size(); --at) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace

void RegionIndex::add(Known& known, RegionId id, const Catalog::RegionSource& source) {
  const Region region = region_for(source, {}, symbols_);
  std::set<std::string> names{region.name, region.canonical_name};
  if (region.paradigm == Paradigm::Compiler) names.insert(without_parameters(region.name));
  for (const std::string& name : names) known.by_name.emplace(name, id);
}

RegionIndex::Matches RegionIndex::matches_of(std::string_view name) const {
  Matches matches;
  for (const auto& [thread, known] : threads_) {
    for (auto [entry, end] = known.by_name.equal_range(name); entry != end; ++entry)
      matches[thread].push_back(entry->second);
  }
  return matches;
}

RegionIndex::Matches RegionIndex::find(std::string_view name, std::span<ThreadRecorder* const> threads) {
  bool has_unnamed = false;
  for (ThreadRecorder* thread : threads) {
    Known& known = threads_[thread];
    for (Catalog::RegionSource& source : thread->catch_up(known.count)) {
      const auto id = static_cast<RegionId>(known.count++);
      if (source.code.address != 0 && source.library_call == nullptr) {
        known.unnamed.emplace_back(id, std::move(source));
      } else if (id != Catalog::kProgram) {
        add(known, id, source);
      }
    }
    has_unnamed |= !known.unnamed.empty();
  }
  Matches matches = matches_of(name);
  if (!has_unnamed || (!matches.empty() && !function_names_.contains(name))) return matches;
  function_names_.emplace(name);
  symbols_.set_modules(loaded_modules(true));
  for (auto& [thread, known] : threads_) {
    for (const auto& [id, source] : std::exchange(known.unnamed, {})) add(known, id, source);
  }
  return matches_of(name);
}

}  // namespace tracefold
