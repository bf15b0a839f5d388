#include "compression/timestamps/entropy_coder.hpp"

namespace tracefold::timestamps {
namespace {

[[noreturn]] void fail_short() { throw Error{"a block of timestamps ends before its events do"}; }

}  // namespace

void EntropyWriter::settle_carries() {
  for (auto word = front_.rbegin(); word != front_.rend(); ++word) {
    carries_ += *word;
    *word = static_cast<std::uint32_t>(carries_);
    carries_ >>= 32U;
    if (carries_ == 0) return;
  }
}

void EntropyWriter::shift_out() {
  settle_carries();
  front_.push_back(static_cast<std::uint32_t>(low_ >> 32U));
  low_ <<= 32U;
  range_ <<= 32U;
}

void EntropyWriter::flush_whole_bytes() {
  if (back_.size() < back_size_ + sizeof pending_) back_.resize(2 * back_size_ + sizeof pending_);
  const std::uint64_t bytes =
      std::endian::native == std::endian::little ? pending_ : __builtin_bswap64(pending_);
  std::memcpy(&back_[back_size_], &bytes, sizeof bytes);
  const unsigned whole = pending_count_ / 8;
  back_size_ += whole;
  pending_ = whole == sizeof pending_ ? 0 : pending_ >> (8 * whole);
  pending_count_ %= 8;
}

Bytes EntropyWriter::finish() {
  // The fewest bytes that point into the range whatever follows them.
  unsigned open_bits = 56;
  while (low_bits(0 - low_, open_bits) + low_bits(UINT64_MAX, open_bits) >= range_) open_bits -= 8;
  raise_low(low_bits(0 - low_, open_bits));
  settle_carries();
  pending_count_ += 7;
  flush_whole_bytes();

  Bytes block(4 * front_.size() + (64 - open_bits) / 8 + back_size_);
  std::uint8_t* out = block.data();
  for (const std::uint32_t word : front_) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) *out++ = static_cast<std::uint8_t>(word >> shift);
  }
  for (unsigned shift = 56; shift >= open_bits; shift -= 8) *out++ = static_cast<std::uint8_t>(low_ >> shift);
  std::reverse_copy(back_.data(), back_.data() + back_size_, out);
  return block;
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
