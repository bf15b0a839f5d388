// Where the program called from.
#pragma once

#include "runtime/record.hpp"

/// In the called function itself, since the builtins speak of the function that they are in.
#define TRACEFOLD_CALLER                                               \
  (::tracefold::Caller{::tracefold::address_of(__builtin_dwarf_cfa()), \
                       ::tracefold::address_of(__builtin_return_address(0))})

namespace tracefold {

struct Caller {
  Word frame;
  Word site;  ///< The return address.
};

}  // namespace tracefold
