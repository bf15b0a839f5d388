#include "compression/piece_queue.hpp"

#include <algorithm>

namespace tracefold {

void PieceQueue::bytes(Bytes bytes) {
  number(bytes.size());
  if (open_.bytes().size() + bytes.size() < kPieceBytes - kMaxVarintBytes) return open_.raw(bytes);
  close_piece();
  closed_.push_back(std::move(bytes));
}

void PieceQueue::close_piece() {
  if (!open_.bytes().empty()) closed_.push_back(std::exchange(open_, {}).take());
}

ByteSpan PieceQueue::next_block() {
  given_ = Bytes{};
  if (closed_.empty()) return {};
  const ByteSpan rest = ByteSpan{closed_.front()}.subspan(given_bytes_);
  if (rest.size() > kPieceBytes) {
    given_bytes_ += kPieceBytes;
    return rest.first(kPieceBytes);
  }
  given_ = std::move(closed_.front());
  closed_.pop_front();
  given_bytes_ = 0;
  return rest;
}

Bytes PieceReader::bytes() {
  Bytes bytes;
  std::size_t missing = number();
  bytes.reserve(missing);
  while (missing > 0) {
    ByteReader& in = piece();
    const ByteSpan part = in.raw(std::clamp<std::size_t>(in.remaining(), 1, missing));
    bytes.insert(bytes.end(), part.begin(), part.end());
    missing -= part.size();
  }
  return bytes;
}

}  // namespace tracefold
