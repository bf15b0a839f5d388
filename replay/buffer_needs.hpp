#pragma once

#include <algorithm>
#include <bit>

#include "model/support/flat_map.hpp"
#include "replay/call_reader.hpp"

namespace tracefold {

/// The memory of one message: contiguous, or blocks that are `stride` bytes apart. The last block also has
/// the bytes that do not fill another.
struct BufferShape {
  bool receives = true;
  std::int64_t bytes = 0;
  std::int64_t block = 0;
  std::int64_t stride = 0;

  /// With the layout that the call has for that direction, if any.
  static BufferShape in(const RecordedCall& call, bool receives, std::int64_t bytes);

  [[nodiscard]] bool has_gaps() const { return stride > block; }
  /// How far the first `count` bytes reach.
  [[nodiscard]] std::int64_t reach_of(std::int64_t count) const {
    return has_gaps() && count > 0
               ? count + (std::min(count + block - 1, bytes) / block - 1) * (stride - block)
               : count;
  }
  [[nodiscard]] std::int64_t extent() const { return reach_of(bytes); }

  /// Shapes of one class take turns with the same memory. They agree in direction, in having gaps, and in the
  /// power of two above their extent.
  static constexpr std::size_t kClasses = 256;
  [[nodiscard]] std::size_t size_class() const {
    const auto width = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(extent()) | 63U));
    return 4 * width + (has_gaps() ? 2 : 0) + (receives ? 1 : 0);
  }
};

/// How much message memory one thread's replay takes.
class BufferNeeds {
 public:
  // For the memory that calls share.
  std::int64_t largest_send = 0;
  std::int64_t largest_receive = 0;   ///< Of what arrives.
  std::int64_t largest_capacity = 0;  ///< Of what is posted.

  /// For the memory that a request, or a message with gaps, has to itself.
  struct Loans {
    std::int64_t open = 0;
    std::int64_t most_open = 0;
    std::int64_t largest_bytes = 0;
    std::int64_t largest_extent = 0;
    std::int64_t reach = 0;  ///< Of the bytes that really move.
    std::int64_t sizes = 0;  ///< The bitwise or of the sizes that arrive. It is odd if one is unknown.
    /// The layout, if all have the same. Otherwise 0.
    std::int64_t block = 0;
    std::int64_t stride = 0;
  };
  std::vector<Loans> loans = std::vector<Loans>(BufferShape::kClasses);
  /// Whether a request was freed before it completed, so that its memory never comes back.
  bool abandons_requests = false;

  // For buffered sends, with the library's own overhead.
  std::int64_t buffered_messages = 0;
  std::int64_t buffered_in_all = 0;
  std::int64_t largest_buffered_burst = 0;  ///< With nothing received in between.

  /// Throws if a size is out of range.
  void note(const RecordedCall& call, const Definitions& definitions, std::int64_t rank);

 private:
  struct Use {
    BufferShape shape;
    bool is_loan = false;  ///< Otherwise it starts a persistent request, which keeps its memory.
  };

  void note_send(const op::Send& message, const RecordedCall& call, std::string_view name,
                 std::int64_t request);
  void note_receive(const op::Receive& message, const RecordedCall& call, std::string_view name);
  void note_persistent(const op::Persist& made, const RecordedCall& call, std::string_view name);
  void note_restart(std::int64_t handle, const RecordedCall::Operation& started);
  void note_buffered(std::int64_t bytes);
  void start(std::int64_t request, const Use& use);
  void finish(std::int64_t request, std::int64_t moved);
  void note_moved(const BufferShape& shape, std::int64_t moved);
  void open(const BufferShape& shape);
  void close(const BufferShape& shape, std::int64_t moved);

  struct Persistent {
    Use use;
    bool is_buffered = false;
  };
  FlatMap<std::uint64_t, Use> requests_;
  FlatMap<std::uint64_t, Persistent> persistent_;
  std::int64_t buffered_burst_ = 0;
};

}  // namespace tracefold
