#pragma once

#include "analysis/waits/letters.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// Gathers the members of each collective, and tells each whom it needed.
class Meetings {
 public:
  explicit Meetings(Cast& cast) : cast_{cast} {}

  /// Both return the verdicts that are due, which are valid until the next call.
  const std::vector<Verdict>& add(const Arrival& arrival);
  const std::vector<Verdict>& hurry(const Plea& plea);

 private:
  void decide(std::vector<Arrival>& guests, bool are_all_there);
  void decide_scan(std::vector<Arrival>& guests, Verdict verdict);

  Cast& cast_;
  FlatMap<WideKey, std::uint32_t> open_;
  Pool<std::vector<Arrival>> guests_;
  std::vector<Verdict> verdicts_;
};

}  // namespace tracefold::waits
