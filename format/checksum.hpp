#pragma once

#include <memory>

#include "model/support/bytes.hpp"

struct XXH3_state_s;

namespace tracefold {

/// The 64 bits of XXH3, of bytes that come in pieces.
class Checksum {
 public:
  Checksum();

  void add(ByteSpan bytes);
  [[nodiscard]] std::uint64_t value() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

std::uint64_t checksum_of(ByteSpan bytes);

}  // namespace tracefold
