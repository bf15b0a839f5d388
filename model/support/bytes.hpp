// Variable-length integers and strings, as stored in files and sent between ranks.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/support/error.hpp"

namespace tracefold {

using Bytes = std::vector<std::uint8_t>;
using ByteSpan = std::span<const std::uint8_t>;

inline constexpr std::size_t kMaxVarintBytes = 10;

constexpr std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1U) ^ (value < 0 ? ~std::uint64_t{0} : 0);
}

constexpr std::int64_t unzigzag(std::uint64_t value) {
  return static_cast<std::int64_t>((value >> 1U) ^ (0 - (value & 1U)));
}

// Differences wrap, so that any two values have one and adding it back is exact.
constexpr std::int64_t wrapping_sub(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) - static_cast<std::uint64_t>(right));
}

constexpr std::int64_t wrapping_add(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
}

constexpr std::int64_t wrapping_mul(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) * static_cast<std::uint64_t>(right));
}

/// Needs room for kMaxVarintBytes; returns the end of what it wrote.
inline std::uint8_t* put_varint(std::uint8_t* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *out++ = static_cast<std::uint8_t>(value | 0x80U);
  *out++ = static_cast<std::uint8_t>(value);
  return out;
}

inline ByteSpan as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(ByteSpan bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class ByteWriter {
 public:
  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes_.push_back(static_cast<std::uint8_t>(value | 0x80U));
    bytes_.push_back(static_cast<std::uint8_t>(value));
  }
  void signed_number(std::int64_t value) { number(zigzag(value)); }
  void fixed64(std::uint64_t value) {
    for (unsigned shift = 0; shift < 64; shift += 8)
      bytes_.push_back(static_cast<std::uint8_t>(value >> shift));
  }
  void raw(ByteSpan bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void blob(ByteSpan bytes) {
    number(bytes.size());
    raw(bytes);
  }
  void text(std::string_view text) { blob(as_bytes(text)); }
  void texts(const std::vector<std::string>& list) {
    number(list.size());
    for (const auto& entry : list) text(entry);
  }

  void reserve(std::size_t size) { bytes_.reserve(size); }
  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  Bytes take() { return std::move(bytes_); }

 private:
  Bytes bytes_;
};

/// Checks every length, so damaged input ends in an Error and never in a wild read or allocation.
class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(ByteSpan bytes) : rest_{bytes} {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

  ByteSpan raw(std::uint64_t size) {
    if (size > rest_.size()) throw Error{"the data ends in the middle of a record"};
    const ByteSpan taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint64_t byte = raw(1).front();
      if (shift == 63 && byte > 1) throw Error{"a number is wider than 64 bits"};
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) return value;
    }
  }
  std::int64_t signed_number() { return unzigzag(number()); }
  std::uint64_t fixed64() {
    std::uint64_t value = 0;
    unsigned shift = 0;
    for (const std::uint64_t byte : raw(8)) {
      value |= byte << shift;
      shift += 8;
    }
    return value;
  }
  /// A number below `limit`; `what` names it in the error.
  std::uint32_t index(std::uint64_t limit, const char* what) {
    const std::uint64_t value = number();
    if (value >= limit || value > UINT32_MAX) throw Error{std::string{what} + " is out of range"};
    return static_cast<std::uint32_t>(value);
  }
  /// The length of a list whose items each take at least a byte.
  std::size_t count() {
    const std::uint64_t value = number();
    if (value > rest_.size()) throw Error{"a list is longer than the data that holds it"};
    return value;
  }
  ByteSpan blob() { return raw(number()); }
  std::string text() { return std::string{as_text(blob())}; }
  std::vector<std::string> texts() {
    std::vector<std::string> list(count());
    for (auto& entry : list) entry = text();
    return list;
  }

 private:
  ByteSpan rest_;
};

}  // namespace tracefold
