// A passage of one location's events, from a folded trace or an OTF2 archive alike.
#pragma once

#include "analysis/events/open_trace.hpp"
#include "compression/prefix.hpp"

namespace tracefold {

class PassageSink {
 public:
  virtual ~PassageSink() = default;
  /// Called first, with what was jumped over.
  virtual void start(const Prefix& prefix) = 0;
  /// The time is on rank 0's clock. False ends the passage.
  virtual bool take(const Event& event) = 0;
};

/// A folded trace jumps to some point before `jump_to`, unless that is 0. The same call gives the same
/// events.
void read_passage(const OpenTrace& trace, std::uint32_t location, Nanoseconds jump_to, PassageSink& sink);

/// Sums the time of a passage that may have been spent waiting for other ranks.
class WaitMeter {
 public:
  explicit WaitMeter(const Definitions& definitions);

  void start(const Prefix& prefix);
  /// Returns the sum up to this event.
  Nanoseconds add(const Event& event);

  /// MPI_Init and MPI_Finalize, whose time is neither waiting nor computing.
  [[nodiscard]] bool is_start_or_end(RegionId region) const { return kinds_[region] == Kind::StartOrEnd; }

 private:
  enum class Kind : std::uint8_t { Busy, MayWait, StartOrEnd };

  std::vector<Kind> kinds_;
  std::vector<Kind> stack_;
  Nanoseconds last_ = 0;
  Nanoseconds sum_ = 0;
};

}  // namespace tracefold
