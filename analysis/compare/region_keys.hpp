// Which regions of several runs are the same, across formats, builds and settings.
#pragma once

#include <map>
#include <span>

#include "analysis/compare/measured_run.hpp"

namespace tracefold::comparing {

/// Stands for one region in all runs.
using Key = RegionId;

class RegionKeys {
 public:
  static constexpr Key kProgram = 0;

  explicit RegionKeys(std::span<const MeasuredRun> runs);

  [[nodiscard]] Key at(std::size_t run, PathId path) const { return keys_[run][path]; }
  /// Whether the path counts as a part of its caller, since not all runs can tell the two apart.
  [[nodiscard]] bool is_merged(std::size_t run, PathId path) const { return is_merged_[run][path]; }
  [[nodiscard]] std::size_t size() const { return regions_.size(); }
  /// As the last run that has it defines it.
  [[nodiscard]] const Region& region(Key key) const { return regions_[key]; }
  /// Whether some run lacks a part of its time, which is why it is merged.
  [[nodiscard]] bool is_hidden(Key key) const { return is_hidden_[key]; }
  /// By its name in any run, or else by a bare name that only one has.
  [[nodiscard]] std::optional<Key> find(const std::string& name) const;
  /// Sentences on what was matched loosely, or merged.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  void hide_muted(std::span<const MeasuredRun> runs);
  void hide_unrecorded_functions(std::span<const MeasuredRun> runs);

  std::vector<Region> regions_;
  std::map<std::string, Key> by_own_name_;
  std::vector<std::vector<Key>> keys_;
  std::vector<std::vector<bool>> is_merged_;
  std::vector<bool> is_hidden_;
  std::vector<std::string> notes_;
};

/// Other tools do not always give a paradigm.
constexpr bool is_function(Paradigm paradigm) {
  return paradigm == Paradigm::Compiler || paradigm == Paradigm::Sampling || paradigm == Paradigm::Other;
}

/// "a, b, c and 4 more"
std::string some_of(std::span<const std::string> names);

}  // namespace tracefold::comparing
