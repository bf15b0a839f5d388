// Binary arithmetic coding with adaptive probabilities.
#pragma once

#include <cstdint>

#include "model/stream.hpp"

namespace tracefold {

/// The chance that a bit is 1. It learns fast from its first bits and then settles.
class BitModel {
 public:
  [[nodiscard]] std::uint32_t chance() const { return chance_; }

  void learn(bool bit) {
    const unsigned rate = seen_ < 2 ? 2 : (seen_ < 8 ? 3 : (seen_ < 24 ? 4 : (seen_ < 64 ? 5 : 6)));
    seen_ = static_cast<std::uint16_t>(seen_ + (seen_ < 64 ? 1 : 0));
    chance_ = static_cast<std::uint16_t>(bit ? chance_ + ((0xffffU - chance_) >> rate)
                                             : chance_ - (chance_ >> rate));
  }

 private:
  std::uint16_t chance_ = 0x8000;  ///< Of 65,536. The shifts above keep it off both ends.
  std::uint16_t seen_ = 0;
};

/// The interval that both directions narrow in step. Its top byte leaves when both ends agree on it.
class CodingInterval {
 protected:
  static constexpr std::uint32_t kEven = 0x8000;

  [[nodiscard]] std::uint64_t split(std::uint32_t chance) const {
    const std::uint64_t width = high_ - low_;
    return low_ + (width >> 16U) * chance + (((width & 0xffffU) * chance) >> 16U);
  }
  void narrow(bool bit, std::uint64_t middle) {
    high_ = bit ? middle : high_;
    low_ = bit ? low_ : middle + 1;
  }
  [[nodiscard]] bool top_byte_settled() const { return ((low_ ^ high_) >> 56U) == 0; }
  std::uint8_t shift_out() {
    const auto byte = static_cast<std::uint8_t>(low_ >> 56U);
    low_ <<= 8U;
    high_ = high_ << 8U | 0xffU;
    return byte;
  }

 private:
  std::uint64_t low_ = 0;
  std::uint64_t high_ = UINT64_MAX;
};

// Both directions have `code(model, bit)` and `code_even(bit)`, which return the bit, so that one
// function describes a number's bits for writing and for reading.

class RangeEncoder : CodingInterval {
 public:
  explicit RangeEncoder(BlockSink& sink) : sink_{sink} {}

  bool code(BitModel& model, bool bit) {
    put(model.chance(), bit);
    model.learn(bit);
    return bit;
  }
  bool code_even(bool bit) {
    put(kEven, bit);
    return bit;
  }
  void finish() {
    for (int i = 0; i < 8; ++i) block_.push_back(shift_out());
    sink_.append(block_);
  }

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{1} << 20U;

  void put(std::uint32_t chance, bool bit) {
    narrow(bit, split(chance));
    while (top_byte_settled()) block_.push_back(shift_out());
    if (block_.size() >= kBlockBytes) {
      sink_.append(block_);
      block_.clear();
    }
  }

  BlockSink& sink_;
  Bytes block_;
};

class RangeDecoder : CodingInterval {
 public:
  explicit RangeDecoder(BlockSource& source) : source_{source} {
    for (int i = 0; i < 8; ++i) shift_in();
  }

  bool code(BitModel& model, bool /*unknown*/) {
    const bool bit = get(model.chance());
    model.learn(bit);
    return bit;
  }
  bool code_even(bool /*unknown*/) { return get(kEven); }

 private:
  bool get(std::uint32_t chance) {
    const std::uint64_t middle = split(chance);
    const bool bit = window_ <= middle;
    narrow(bit, middle);
    for (; top_byte_settled(); shift_in()) shift_out();
    return bit;
  }
  void shift_in() {
    if (block_.at_end()) block_ = ByteReader{source_.next_block()};
    window_ = window_ << 8U | block_.raw(1).front();
  }

  BlockSource& source_;
  ByteReader block_;
  std::uint64_t window_ = 0;
};

}  // namespace tracefold
