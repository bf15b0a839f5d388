#pragma once

#include <algorithm>
#include <vector>

#include "runtime/decoder/open_region.hpp"

namespace tracefold {

/// A call that the decoder's inner loop may take.
struct PlainCall {
  Word header = UINT64_MAX;
  Word site = 0;
  Catalog::Call call;
  OpenRegion::Kind kind = OpenRegion::Kind::Function;  ///< Set only for a described region.
};
static_assert(sizeof(PlainCall) == 32,
              "a power of two, without alignas, which calls the program's allocator");

/// A cache in which each call has one place.
class PlainCalls {
 public:
  /// It may hold another call, or none.
  PlainCall& slot(Word header, Word site) {
    return slots_[(header + (site << 20U)) * kGoldenRatio >> shift_];
  }

  /// Stays sparse, since two calls with one slot keep putting each other out. Growing empties it.
  void make_room_for(std::size_t calls) {
    if (16 * calls <= slots_.size() || slots_.size() >= std::size_t{1} << kMostBits) return;
    slots_ = std::vector<PlainCall>(2 * slots_.size());
    --shift_;
  }

  void forget(Word header) {
    for (PlainCall& call : slots_) call = call.header == header ? PlainCall{} : call;
  }
  void forget_all() { std::ranges::fill(slots_, PlainCall{}); }
  /// It has no slots after this.
  void release() { slots_ = std::vector<PlainCall>{}; }

 private:
  static constexpr unsigned kFewestBits = 6;
  static constexpr unsigned kMostBits = 14;
  static constexpr Word kGoldenRatio = 0x9e3779b97f4a7c15;

  std::vector<PlainCall> slots_ = std::vector<PlainCall>(std::size_t{1} << kFewestBits);
  unsigned shift_ = 64 - kFewestBits;
};

}  // namespace tracefold
