#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/results/process_naming.hpp"

namespace tracefold {

class ThreadRecorder;

/// Finds the regions of running threads by name.
class RegionIndex {
 public:
  using Matches = std::map<ThreadRecorder*, std::vector<RegionId>>;

  /// A C++ function may be named without its parameters, or by its symbol. It may read files and call malloc.
  Matches find(std::string_view name, std::span<ThreadRecorder* const> threads);

 private:
  struct Known {
    std::size_t count = 0;
    /// Their names are in the program's files, which are read only if no other region matches.
    std::vector<std::pair<RegionId, Catalog::RegionSource>> unnamed;
    std::multimap<std::string, RegionId, std::less<>> by_name;
  };

  void add(Known& known, RegionId id, const Catalog::RegionSource& source);
  [[nodiscard]] Matches matches_of(std::string_view name) const;

  std::set<std::string, std::less<>> function_names_;  ///< Those that no other region had when asked for.
  Symbolizer symbols_{{}};
  std::map<ThreadRecorder*, Known> threads_;
};

}  // namespace tracefold
