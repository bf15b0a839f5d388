#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "model/label.hpp"

namespace tracefold {

namespace journal {
class Journal;
}

/// The labels of one process. The journal has each before any event can refer to it.
class LabelTable {
 public:
  explicit LabelTable(const std::atomic<journal::Journal*>& journal) : journal_{journal} {}

  std::int64_t number_of(Label label);
  /// Writes all so far to a new journal. Hold the lock until that is the session's.
  [[nodiscard]] std::unique_lock<std::mutex> copy_to(journal::Journal& journal);
  /// By number.
  std::vector<Label> all();

 private:
  const std::atomic<journal::Journal*>& journal_;
  std::mutex mutex_;
  std::map<Label, std::int64_t> numbers_;
  std::vector<const Label*> labels_;
};

}  // namespace tracefold
