// Numbers and byte strings on their way out of a Folder, in pieces that are each quick to store.
#pragma once

#include <deque>

#include "model/stream.hpp"

namespace tracefold {

class PieceQueue final : public BlockSource {
 public:
  void number(std::uint64_t value) {
    open_.number(value);
    if (open_.bytes().size() >= kPieceBytes - kMaxVarintBytes) close_piece();
  }
  void signed_number(std::int64_t value) { number(zigzag(value)); }
  /// A long one is not copied.
  void bytes(Bytes bytes);
  void close_piece();

  [[nodiscard]] bool has_piece() const { return !closed_.empty(); }
  /// The oldest piece that is closed.
  ByteSpan next_block() override;

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{32} * 1024;

  ByteWriter open_;
  std::deque<Bytes> closed_;
  Bytes given_;
  std::size_t given_bytes_ = 0;  ///< Of the first that is closed.
};

/// Reads what went into a PieceQueue. A number never spans two pieces.
class PieceReader {
 public:
  explicit PieceReader(BlockSource& source) : source_{source} {}

  bool at_end() { return piece().at_end(); }
  std::uint64_t number() { return piece().number(); }
  std::int64_t signed_number() { return unzigzag(number()); }
  Bytes bytes();

 private:
  ByteReader& piece() {
    if (piece_.at_end()) piece_ = ByteReader{source_.next_block()};
    return piece_;
  }

  BlockSource& source_;
  ByteReader piece_;
};

}  // namespace tracefold
