#pragma once

#include <mpi.h>

#include "replay/buffering.hpp"

namespace tracefold::replay {

/// The standard sends that the program needed its library to buffer, and that this one would not. A replay
/// that waited for them would hang.
class UnbufferedSends {
 public:
  UnbufferedSends() = default;
  /// Collective over a copy of the world. Rank 0 knows what is needed.
  UnbufferedSends(SendSizes needed, MPI_Comm world);

  [[nodiscard]] bool exist() const { return largest() >= 0; }
  /// In bytes.
  [[nodiscard]] std::int64_t largest() const {
    return std::max(needed_.to_others > buffered_.to_others ? needed_.to_others : -1,
                    needed_.to_itself > buffered_.to_itself ? needed_.to_itself : -1);
  }
  [[nodiscard]] bool include(std::int64_t bytes, bool is_to_itself) const {
    const auto size = is_to_itself ? &SendSizes::to_itself : &SendSizes::to_others;
    return bytes > buffered_.*size && bytes <= needed_.*size;
  }

 private:
  SendSizes needed_;
  SendSizes buffered_;
};

}  // namespace tracefold::replay
