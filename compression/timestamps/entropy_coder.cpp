#include "compression/timestamps/entropy_coder.hpp"

namespace tracefold::timestamps {
namespace {

[[noreturn]] void fail_short() { throw Error{"a block of timestamps ends before its events do"}; }

}  // namespace

void EntropyWriter::carry() {
  for (auto byte = front_.rbegin(); byte != front_.rend(); ++byte) {
    if (++*byte != 0) return;
  }
}

void EntropyWriter::shift_out() {
  for (int i = 0; i < 4; ++i, low_ <<= 8U) front_.push_back(static_cast<std::uint8_t>(low_ >> 56U));
  range_ <<= 32U;
}

void EntropyWriter::flush_whole_bytes() {
  for (; pending_count_ >= 8; pending_count_ -= 8, pending_ >>= 8U) {
    back_.push_back(static_cast<std::uint8_t>(pending_));
  }
}

Bytes EntropyWriter::finish() {
  // The fewest bytes that point into the range whatever follows them.
  unsigned open_bits = 56;
  while (low_bits(0 - low_, open_bits) + low_bits(UINT64_MAX, open_bits) >= range_) open_bits -= 8;
  raise_low(low_bits(0 - low_, open_bits));
  for (unsigned shift = 56; shift >= open_bits; shift -= 8) {
    front_.push_back(static_cast<std::uint8_t>(low_ >> shift));
  }
  pending_count_ += 7;
  flush_whole_bytes();
  front_.insert(front_.end(), back_.rbegin(), back_.rend());
  return std::move(front_);
}

EntropyReader::EntropyReader(ByteSpan block) : block_{block} {
  offset_ = next_word() << 32U;
  offset_ |= next_word();
}

std::uint32_t EntropyReader::next_word_near_back() {
  if (bytes_read_ >= block_.size() + 4) fail_short();
  std::uint32_t word = 0;
  for (int i = 0; i < 4; ++i, ++bytes_read_) {
    word = word << 8U | (bytes_read_ < block_.size() ? block_[bytes_read_] : 0U);
  }
  return word;
}

std::uint64_t EntropyReader::peek_near_front() const {
  if (bits_read_ > 8 * block_.size()) fail_short();
  std::uint64_t word = 0;
  for (const std::uint8_t byte : block_.first(block_.size() - bits_read_ / 8)) word = word << 8U | byte;
  return word >> (bits_read_ % 8);
}

}  // namespace tracefold::timestamps
