// What the folded graph tells of single MPI calls, without being expanded.
#pragma once

#include <functional>
#include <map>

#include "compression/folded_trace.hpp"
#include "model/definitions.hpp"

namespace tracefold::reporting {

/// Histograms are of the time between two events, and a call has an event for each of its operations. But
/// mostly all its time lies between two of them, so that the histogram there is that of the call.
struct CallLengths {
  bool is_split = false;    ///< Whether one call may have time in two places. Then the rest means nothing.
  std::uint64_t calls = 0;  ///< All others took no time.
  Nanoseconds shortest = UINT64_MAX;
  Nanoseconds longest = 0;

  void add(const FlowNode& node);
};

/// Counts equal operations by whole loops. Sizes that never repeat have to be read one by one, and a tiny
/// file can stand for days of that, so it gives up after some work.
class OperationCounter {
 public:
  using Tally = std::function<void(const Event& operation, std::uint64_t times)>;

  OperationCounter(const Definitions& definitions, std::uint64_t most_work)
      : definitions_{definitions}, work_left_{most_work} {}

  /// Only communicators, peers, sizes and annotations are right in the operations. False once it has given
  /// up.
  bool count(const Step& step, std::uint32_t location, std::uint64_t visits, const Tally& tally);
  /// Before the steps that it has seen are freed.
  void forget_steps() { plain_steps_.clear(); }

 private:
  const Definitions& definitions_;
  std::uint64_t work_left_;
  std::map<const Step*, Step> plain_steps_;
};

}  // namespace tracefold::reporting
