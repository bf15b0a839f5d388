// Numbers and byte strings on their way out of a Folder, in pieces that are each quick to store.
#pragma once

#include <deque>
#include <memory>

#include "model/stream.hpp"

namespace tracefold {

class PieceQueue final : public BlockSource {
 public:
  PieceQueue() = default;
  PieceQueue(const PieceQueue&) = delete;
  PieceQueue& operator=(const PieceQueue&) = delete;
  ~PieceQueue() override = default;

  void number(std::uint64_t value) {
    make_room(kMaxVarintBytes);
    next_ = put_varint(next_, value);
  }
  /// A few, in two bytes each, the lower first.
  void numbers(std::span<const std::uint16_t> values);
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

  void make_room(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - next_)) [[unlikely]] {
      open_piece(size);
    }
  }
  void open_piece(std::size_t size);
  void raw(ByteSpan bytes);

  std::shared_ptr<Bytes> open_;
  std::uint8_t* next_ = nullptr;
  std::uint8_t* end_ = nullptr;
  std::deque<Piece> closed_;
  std::shared_ptr<const Bytes> given_;
  std::size_t given_bytes_ = 0;  ///< Of the first that is closed.
};

/// Reads what went into a PieceQueue, however it is cut into blocks. No length is trusted before its bytes
/// come.
class PieceReader {
 public:
  explicit PieceReader(BlockSource& source) : source_{source} {}

  bool at_end() { return next_ == end_ && !refill(); }
  std::uint64_t number() { return next_ != end_ && *next_ < 0x80 ? *next_++ : long_number(); }
  void numbers(std::span<std::uint16_t> values);
  /// A number below `limit`; `what` names it in the error.
  std::uint32_t index(std::uint64_t limit, const char* what) {
    const std::uint64_t value = number();
    if (value >= limit || value > UINT32_MAX) refuse(what);
    return static_cast<std::uint32_t>(value);
  }
  std::int64_t signed_number() { return unzigzag(number()); }
  Bytes bytes();

 private:
  bool refill();
  void raw(std::span<std::uint8_t> bytes);
  std::uint64_t long_number();
  [[noreturn]] static void refuse(const char* what);

  BlockSource& source_;
  const std::uint8_t* next_ = nullptr;
  const std::uint8_t* end_ = nullptr;
};

}  // namespace tracefold
