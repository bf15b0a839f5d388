#pragma once

#include "model/support/bytes.hpp"

namespace tracefold {

/// For other tools' formats, whose numbers are in the byte order of the machine that wrote them.
class OrderedReader : public ByteReader {
 public:
  using ByteReader::ByteReader;

  std::uint8_t byte() { return raw(1).front(); }
  std::uint64_t word(std::size_t size) {
    const ByteSpan bytes = raw(size);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) value = value << 8U | bytes[is_big_endian ? i : size - 1 - i];
    return value;
  }

  bool is_big_endian = false;
};

}  // namespace tracefold
