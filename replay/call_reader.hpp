#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "format/tfold/event_cursor.hpp"
#include "model/operations.hpp"

namespace tracefold {

/// One MPI call of the recorded program, with all that it did.
struct RecordedCall {
  struct Operation {
    EventKind kind;
    std::array<std::int64_t, kMaxValues> fields;

    template <class Fields>
    [[nodiscard]] Fields as() const {
      return Event{.data = fields.data()}.as<Fields>();
    }
  };

  RegionId region = 0;
  SiteId site = kUnknownSite;
  /// Calls without operations that follow each other may come as one. Its times are then their sums.
  std::uint64_t repeats = 1;
  Nanoseconds compute_before = 0;
  Nanoseconds duration = 0;
  std::uint64_t events_before = 0;  ///< The enters and leaves of other regions since the call before.
  bool is_nested = false;
  bool is_in_finalize = false;
  std::vector<Operation> operations;
  std::vector<std::int64_t> arguments;

  /// A call that failed, or a poll that found nothing, has no operation.
  template <class Fields>
  [[nodiscard]] std::optional<Fields> find() const {
    for (const Operation& operation : operations) {
      if (operation.kind == Fields::kKind) return operation.as<Fields>();
    }
    return std::nullopt;
  }
};

/// Streams one thread's MPI calls between MPI_Init and MPI_Finalize. All else is compute time,
/// but for the recorder's pauses. The calls that a callback made come before the call that ran it.
class CallReader {
 public:
  enum class Progress : std::uint8_t { Call, Unfinished, End };

  /// Without times.
  CallReader(const tfold::Reader& file, std::uint32_t location);
  /// Gives the timestamps, or else times drawn in that way.
  CallReader(const tfold::Reader& file, std::uint32_t location, Expander::Times drawing, std::uint64_t seed);

  /// At the end, `call.compute_before` is the time before MPI_Finalize. After passing `most_events` outside
  /// MPI it stops, and can go on later.
  Progress read(RecordedCall& call, std::uint64_t most_events);
  /// False at the end.
  bool next(RecordedCall& call) { return read(call, UINT64_MAX) == Progress::Call; }

  /// That of the latest event: at first the end of MPI_Init, or the start of a thread that did not call it.
  [[nodiscard]] Nanoseconds time() const { return time_; }

 private:
  enum class Meaning : std::uint8_t { Compute, Call, Init, Finalize };

  Progress pass_computing(std::uint64_t most_events);
  bool read_repeats(RecordedCall& call);
  void read_inside(RecordedCall& call, std::size_t nesting = 1);

  tfold::EventCursor events_;
  std::vector<Meaning> meanings_;
  Event event_;
  Nanoseconds time_ = 0;
  Nanoseconds compute_ = 0;
  std::uint64_t events_before_ = 0;
  std::optional<std::pair<RegionId, SiteId>> empty_call_;  ///< The one that has just ended.
  std::deque<RecordedCall> queued_;
  bool has_ended_ = false;
};

}  // namespace tracefold
