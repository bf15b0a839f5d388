// One block of one location's timestamps, and where in the location it starts.
#pragma once

#include "model/event.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::tfold {

struct TimestampHeader {
  std::uint64_t location = 0;
  std::uint64_t first_event = 0;
  Nanoseconds elapsed = 0;  ///< From the location's begin to the event before the first.

  void put(ByteWriter& out) const {
    for (const std::uint64_t number : {location, first_event, elapsed}) out.number(number);
  }
  static TimestampHeader get(ByteReader& in) { return {in.number(), in.number(), in.number()}; }
};

}  // namespace tracefold::tfold
