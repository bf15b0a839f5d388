// What would help a run most, in sentences.
#pragma once

#include "analysis/explain/analysis.hpp"
#include "analysis/explain/wording.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::explain {

// Parts of the span times the ranks. Below the first, waiting is taken for noise.
inline constexpr double kLeastWaiting = 0.05;
inline constexpr double kLeastFinding = 0.02;

struct Evidence {
  const Definitions& definitions;
  const waits::Outcome& outcome;
  const Efficiency& efficiency;
  Wording words;
  double whole;  ///< That of `efficiency`.
};

/// Work that makes others wait.
void find_delays(const Evidence& evidence, std::vector<Finding>& findings);
/// Messages that stall, come in the wrong order, are too small, or overlap nothing.
void find_message_faults(const Evidence& evidence, std::vector<Finding>& findings);

/// Threads that wait for each other or are idle.
void find_thread_faults(const Evidence& evidence, std::vector<Finding>& findings);

/// Needs no waits. `largest_excess` gives the call path in which a rank is furthest above the mean.
void find_load_imbalance(const Efficiency& efficiency, const Wording& words,
                         const std::function<PathId(std::uint32_t rank)>& largest_excess,
                         std::vector<Finding>& findings);
/// A rank that is always late, or has next to no work.
void find_odd_ranks(const Evidence& evidence, std::vector<Finding>& findings);

std::vector<Finding> findings_from(const Evidence& evidence, const Effort& effort);

/// Sums by key, of which one wants the largest.
template <class Item>
class Contest {
 public:
  void add(std::uint64_t key, const Item& item, double amount) {
    total_ += amount;
    auto& [sum, first] = entries_.at(key, {0, item});
    sum += amount;
    if (sum <= most_) return;
    most_ = sum;
    winner_ = first;
  }
  [[nodiscard]] const Item& winner() const { return winner_; }
  [[nodiscard]] double most() const { return most_; }
  [[nodiscard]] double total() const { return total_; }

 private:
  waits::Tally<std::uint64_t, std::pair<double, Item>> entries_;
  Item winner_{};
  double most_ = 0;
  double total_ = 0;
};

}  // namespace tracefold::explain
