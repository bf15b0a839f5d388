#include "compression/piece_queue.hpp"

#include <algorithm>
#include <bit>

namespace tracefold {

void PieceQueue::open_piece(std::size_t size) {
  close_piece();
  open_ = std::make_shared<Bytes>(std::max(size, kPieceBytes));
  next_ = open_->data();
  end_ = next_ + open_->size();
}

void PieceQueue::raw(ByteSpan bytes) {
  make_room(bytes.size());
  next_ = std::ranges::copy(bytes, next_).out;
}

void PieceQueue::numbers(std::span<const std::uint16_t> values) {
  static_assert(std::endian::native == std::endian::little);
  raw({reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()});
}

void PieceQueue::bytes(ByteSpan bytes) {
  number(bytes.size());
  raw(bytes);
}

void PieceQueue::growing_bytes(std::shared_ptr<const Bytes> bytes) {
  const std::size_t size = bytes->size();
  number(size);
  if (size < kPieceBytes) return raw(*bytes);
  close_piece();
  closed_.push_back({std::move(bytes), size});
}

void PieceQueue::close_piece() {
  if (!open_) return;
  const auto size = static_cast<std::size_t>(next_ - open_->data());
  closed_.push_back({std::move(open_), size});
  next_ = end_ = nullptr;
}

ByteSpan PieceQueue::next_block() {
  given_.reset();
  if (closed_.empty()) return {};
  const ByteSpan rest = ByteSpan{*closed_.front().bytes}.first(closed_.front().size).subspan(given_bytes_);
  if (rest.size() > kPieceBytes) {
    given_bytes_ += kPieceBytes;
    return rest.first(kPieceBytes);
  }
  given_ = std::move(closed_.front().bytes);
  closed_.pop_front();
  given_bytes_ = 0;
  return rest;
}

bool PieceReader::refill() {
  const ByteSpan block = source_.next_block();
  next_ = block.data();
  end_ = next_ + block.size();
  return !block.empty();
}

void PieceReader::raw(std::span<std::uint8_t> bytes) {
  while (!bytes.empty()) {
    if (at_end()) throw Error{"the data ends in the middle of a record"};
    const std::size_t size = std::min(bytes.size(), static_cast<std::size_t>(end_ - next_));
    std::copy_n(std::exchange(next_, next_ + size), size, bytes.begin());
    bytes = bytes.subspan(size);
  }
}

std::uint64_t PieceReader::long_number() {
  if (static_cast<std::size_t>(end_ - next_) >= kMaxVarintBytes) {
    ByteReader in{{next_, end_}};
    const std::uint64_t value = in.number();
    next_ = end_ - in.remaining();
    return value;
  }
  std::array<std::uint8_t, kMaxVarintBytes> gathered{};
  for (std::uint8_t& byte : gathered) {
    raw({&byte, 1});
    if (byte < 0x80) break;
  }
  return ByteReader{gathered}.number();
}

void PieceReader::numbers(std::span<std::uint16_t> values) {
  raw({reinterpret_cast<std::uint8_t*>(values.data()), values.size_bytes()});
}

void PieceReader::refuse(const char* what) { throw Error{std::string{what} + " is out of range"}; }

Bytes PieceReader::bytes() {
  constexpr std::size_t kMostTrusted = std::size_t{1} << 16U;
  Bytes bytes;
  for (std::uint64_t missing = number(); missing > 0;) {
    const std::size_t size = std::min(missing, std::max(kMostTrusted, bytes.size()));
    bytes.reserve(bytes.size() + size);
    bytes.resize(bytes.size() + size);
    raw(std::span{bytes}.last(size));
    missing -= size;
  }
  return bytes;
}

}  // namespace tracefold
