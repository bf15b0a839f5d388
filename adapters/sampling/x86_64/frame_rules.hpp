// Reads the tables that every binary has for exceptions, as far as finding a function's caller needs them.
// libunwind takes the loader's lock, and libgcc follows a wrong table into unmapped memory. A signal handler
// can afford neither.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/record.hpp"

namespace tracefold::sampling {

// DWARF's numbers.
inline constexpr std::uint8_t kRbx = 3;
inline constexpr std::uint8_t kRbp = 6;
inline constexpr std::uint8_t kRsp = 7;
inline constexpr std::uint8_t kRip = 16;
inline constexpr std::size_t kRegisters = 17;
/// Those that a caller's frame may be found by.
inline constexpr std::array<std::uint8_t, 3> kFollowedRegisters{kRip, kRbp, kRbx};

/// How to get a value: `base` plus `offset`, or what is stored there.
struct Recipe {
  // Beside the registers.
  enum Base : std::uint8_t { kFrame = kRegisters, kUnchanged, kNothing, kUnreadable };

  std::int32_t offset = 0;
  std::uint8_t base = kUnchanged;
  bool is_stored = false;
};

/// Holds at one address of the code.
struct FrameRule {
  Word function = 0;  ///< Its start, or 0 if the tables do not know it.
  Recipe frame{.base = Recipe::kUnreadable};
  std::array<Recipe, kFollowedRegisters.size()> registers;
  bool is_signal_frame = false;  ///< If so, the address that it leads to is no return address.
  bool is_stub = false;          ///< In the table through which a module calls others.
};

/// `index` is the .eh_frame_hdr of the module that `address` is in.
FrameRule rule_at(const std::uint8_t* index, Word address) noexcept;

}  // namespace tracefold::sampling
