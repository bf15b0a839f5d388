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
  Nanoseconds compute_before = 0;
  Nanoseconds duration = 0;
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
  CallReader(const tfold::Reader& file, std::uint32_t location);

  /// False at the end; `call.compute_before` is then the time before MPI_Finalize.
  bool next(RecordedCall& call);

 private:
  enum class Meaning : std::uint8_t { Compute, Call, Init, Finalize };

  void read_inside(RecordedCall& call);

  tfold::EventCursor events_;
  std::vector<Meaning> meanings_;
  Event event_;
  std::deque<RecordedCall> queued_;
  bool has_ended_ = false;
};

}  // namespace tracefold
