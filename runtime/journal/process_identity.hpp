// Whether a process is still there, without a lock that it would have to hold.
#pragma once

#include <optional>
#include <string>

#include "model/event.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::journal {

struct ProcessIdentity {
  std::string host;
  std::uint64_t pid = 0;
  std::uint64_t pid_space = 0;  ///< Stands for the boot and the namespace in which `pid` has its meaning.
  std::uint64_t start = 0;      ///< Tells it from a later one with that pid.

  static ProcessIdentity own();
  void put(ByteWriter& out) const;
  static ProcessIdentity get(ByteReader& in);

  /// Nothing if this process cannot see that one.
  [[nodiscard]] std::optional<bool> is_alive() const;
  /// Where it cannot be seen, goes by when it last gave a sign of life, in nanoseconds since 1970.
  [[nodiscard]] bool seems_alive(Nanoseconds last_sign) const;
  bool operator==(const ProcessIdentity&) const = default;
};

/// How long a process on another node is taken for alive after a sign of life.
inline constexpr Nanoseconds kLongestSilence = 20'000'000'000;

}  // namespace tracefold::journal
