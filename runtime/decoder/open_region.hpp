#pragma once

#include "runtime/decoder/catalog.hpp"

namespace tracefold {

// For OpenRegion::plain_exit. No frame has these values.
inline constexpr Word kLibraryExit = 1;
inline constexpr Word kNoPlainExit = 2;
inline constexpr Word kDescribedExit = 3;

/// An entry of a decoder's stack.
struct OpenRegion {
  /// The numbers are stored in journals.
  enum class Kind : std::uint8_t {
    Program,
    Function,
    UnplacedFunction,
    MutedFunction,
    Library,
    User,  ///< By name, or described.
    Described,
    Landmark,   ///< Described.
    Throttled,  ///< Described.
    Sampled,
  };

  Word frame = UINT64_MAX;  ///< For a region without one of its own, that of the region around it.
  Word header = 0;
  Word site = 0;
  RegionId region = Catalog::kProgram;
  Kind kind = Kind::Program;
  bool is_hidden = false;          ///< It began while recording was off.
  Word plain_exit = kNoPlainExit;  ///< The frame of the leave that ends this region and does nothing else.
  Nanoseconds entered = 0;
};

}  // namespace tracefold
