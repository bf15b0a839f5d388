// The bytes that events add to a profile.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/event.hpp"

namespace tracefold {

struct Traffic {
  /// The numbers are stored in files: append, never reorder.
  enum Kind : std::uint8_t { kSent, kReceived, kPut, kGot, kRead, kWritten, kKinds };
  /// Score-P's names for these metrics.
  static constexpr std::array<std::string_view, kKinds> kNames{
      "bytes_sent", "bytes_received", "bytes_put", "bytes_get", "io_bytes_read", "io_bytes_written"};

  std::array<std::uint64_t, kKinds> bytes{};

  void add(const Traffic& other) {
    for (std::size_t kind = 0; kind < kKinds; ++kind) bytes[kind] += other.bytes[kind];
  }
  void add(const Event& operation);
  bool operator==(const Traffic&) const = default;
};

}  // namespace tracefold
