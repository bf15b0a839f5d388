// Numbers and byte strings on their way out of a Folder, in pieces that are each quick to store.
#pragma once

#include <deque>
#include <memory>

#include "model/stream.hpp"

namespace tracefold {

class PieceQueue final : public BlockSource {
 public:
  void number(std::uint64_t value) {
    open_.number(value);
    if (open_.bytes().size() >= kPieceBytes - kMaxVarintBytes) close_piece();
  }
  void signed_number(std::int64_t value) { number(zigzag(value)); }
  void bytes(ByteSpan bytes);
  /// A long one is not copied. It may still grow, but what it holds now must stay.
  void growing_bytes(std::shared_ptr<const Bytes> bytes);
  void close_piece();

  [[nodiscard]] bool has_piece() const { return !closed_.empty(); }
  /// The oldest piece that is closed.
  ByteSpan next_block() override;

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{32} * 1024;

  struct Piece {
    std::shared_ptr<const Bytes> bytes;
    std::size_t size = 0;
  };

  void raw(ByteSpan bytes);

  ByteWriter open_;
  std::deque<Piece> closed_;
  std::shared_ptr<const Bytes> given_;
  std::size_t given_bytes_ = 0;  ///< Of the first that is closed.
};

/// Reads what went into a PieceQueue, however it is cut into blocks. No length is trusted before its bytes
/// come.
class PieceReader {
 public:
  explicit PieceReader(BlockSource& source) : source_{source} {}

  bool at_end() { return piece().at_end(); }
  std::uint64_t number() {
    return piece_.remaining() >= kMaxVarintBytes ? piece_.number() : number_at_edge();
  }
  /// A number below `limit`; `what` names it in the error.
  std::uint32_t index(std::uint64_t limit, const char* what);
  std::int64_t signed_number() { return unzigzag(number()); }
  Bytes bytes();

 private:
  std::uint64_t number_at_edge();
  ByteReader& piece() {
    if (piece_.at_end()) piece_ = ByteReader{source_.next_block()};
    return piece_;
  }

  BlockSource& source_;
  ByteReader piece_;
};

}  // namespace tracefold
