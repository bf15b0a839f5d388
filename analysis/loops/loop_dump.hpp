#pragma once

#include <functional>
#include <ostream>

#include "format/tfold/reader.hpp"

namespace tracefold {

struct LoopLine {
  enum class Kind : std::uint8_t { Loop, Operation, Call };
  struct Timing {
    bool is_inside = false;  ///< Or else before the call.
    const Histogram* deltas = nullptr;
  };

  Kind kind = Kind::Loop;
  std::uint32_t depth = 0;
  std::string text;
  std::vector<Timing> timings;
};

/// One location's calls and loops, each before what it holds, until `take` returns false.
void for_each_loop_line(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location,
                        const std::function<bool(LoopLine)>& take);

/// Writes one location's calls and loops as indented text, without expanding them.
void dump_loops(std::ostream& out, const tfold::Reader& file, std::uint32_t location);

}  // namespace tracefold
