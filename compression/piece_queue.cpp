#include "compression/piece_queue.hpp"

#include <algorithm>

namespace tracefold {

void PieceQueue::raw(ByteSpan bytes) {
  if (open_.bytes().size() + bytes.size() >= kPieceBytes - kMaxVarintBytes) close_piece();
  open_.raw(bytes);
}

void PieceQueue::bytes(ByteSpan bytes) {
  number(bytes.size());
  raw(bytes);
}

void PieceQueue::growing_bytes(std::shared_ptr<const Bytes> bytes) {
  const std::size_t size = bytes->size();
  number(size);
  if (size < kPieceBytes / 4) return raw(*bytes);
  close_piece();
  closed_.push_back({std::move(bytes), size});
}

void PieceQueue::close_piece() {
  const std::size_t size = open_.bytes().size();
  if (size > 0) closed_.push_back({std::make_shared<Bytes>(std::exchange(open_, {}).take()), size});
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

std::uint64_t PieceReader::number_at_edge() {
  std::array<std::uint8_t, kMaxVarintBytes> gathered{};
  for (std::uint8_t& byte : gathered) {
    byte = piece().raw(1).front();
    if (byte < 0x80) break;
  }
  return ByteReader{gathered}.number();
}

std::uint32_t PieceReader::index(std::uint64_t limit, const char* what) {
  const std::uint64_t value = number();
  if (value >= limit || value > UINT32_MAX) throw Error{std::string{what} + " is out of range"};
  return static_cast<std::uint32_t>(value);
}

Bytes PieceReader::bytes() {
  Bytes bytes;
  std::size_t missing = number();
  while (missing > 0) {
    ByteReader& in = piece();
    const ByteSpan part = in.raw(std::clamp<std::size_t>(in.remaining(), 1, missing));
    bytes.insert(bytes.end(), part.begin(), part.end());
    missing -= part.size();
  }
  return bytes;
}

}  // namespace tracefold
