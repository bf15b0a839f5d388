#pragma once

#include "compression/rhythm/rounds.hpp"
#include "replay/call_reader.hpp"
#include "replay/options.hpp"

namespace tracefold::replay {

/// A call, and the computing before it. In nanoseconds.
struct Gap {
  RecordedCall call;
  double measured = 0;  ///< Without the recorder's pauses.
  double hooks = 0;     ///< The part of that which went to its hooks.
  bool is_repeat = false;
  bool is_spin = false;  ///< Whether it lies between equal polls, with next to no computing.
  /// A spin that is in proportion to the computing before it. In any other, polling is the program's work.
  bool is_waiting = false;
  bool is_end = false;  ///< No call follows.
  std::optional<RoundKey> ends_round;

  [[nodiscard]] double own() const { return measured - hooks; }
};

/// Reads one thread's calls, tells the recorder's time from the program's, and finds the rounds.
class GapReader {
 public:
  /// Times from histograms are stretched by `factor`.
  GapReader(const tfold::Reader& file, std::uint32_t location, const Options& options, double factor);

  /// False if it has passed `most_events` without reaching a call.
  bool read(Gap& gap, std::uint64_t most_events);

  [[nodiscard]] RoundKey open_round() const { return cutter_.open(); }

 private:
  CallReader calls_;
  RoundCutter cutter_;
  double factor_;
  double event_cost_;
  double call_cost_;
  double pause_per_event_ = 0;
  double spin_allowed_ = 0;  ///< In the open round.
  std::size_t operations_before_ = 0;
  std::int64_t late_by_ = 0;  ///< How long after the end of MPI_Init the thread began.
};

}  // namespace tracefold::replay
