// A series is a list of integers of known length, such as one for each rank. A regular one takes the same
// few numbers at any length.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compression/pattern.hpp"
#include "format/tfold/numbers.hpp"

namespace tracefold::tfold {

using Values = std::vector<std::int64_t>;

/// The numbers are stored in files.
enum class SeriesForm : std::uint8_t { Constant, Runs, Steps, Listed, Product, Sheared, Relabelled, Moved };
inline constexpr std::size_t kSeriesForms = static_cast<std::size_t>(SeriesForm::Moved) + 1;

/// Each value's number, in the order of their first occurrence.
struct Classes {
  std::vector<std::uint32_t> of;
  std::uint32_t count = 0;
};
Classes classes_of(std::span<const std::int64_t> values);

/// 0 unless `length` is a square.
std::size_t side_of(std::size_t length);

inline constexpr std::size_t kShears = 4;
/// Where a sheared square keeps the value for `index`.
std::size_t sheared(std::size_t index, std::size_t side, std::size_t shear);

/// A step on a grid that wraps around.
struct Move {
  std::size_t width = 1;
  std::size_t right = 0;
  std::size_t down = 0;
  [[nodiscard]] std::size_t from(std::size_t index, std::size_t length) const {
    return (index / width + down) % (length / width) * width + (index % width + right) % width;
  }
};

/// The latest series of a packet, which later ones can refer to. Cheap to copy.
class SeriesHistory {
 public:
  struct Entry {
    Values values;
    Classes classes;
  };

  /// Leaves out constant and short ones.
  void add(const Values& values);
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] const Entry& ago(std::size_t count) const { return *entries_[entries_.size() - 1 - count]; }

 private:
  std::deque<std::shared_ptr<const Entry>> entries_;
  std::size_t values_ = 0;
};

void put_pattern(NumberSink& out, const Pattern& pattern, std::uint64_t hint);
Pattern get_pattern(NumberSource& in, std::uint64_t hint);

/// Without a history, only the forms that need no search are used. A value that is not `known` is of no
/// interest, and may come back as anything; an empty `known` stands for all.
void put_series(NumberSink& out, SeriesHistory* history, const Values& values, std::uint64_t hint,
                const std::vector<bool>& known = {});
Values get_series(NumberSource& in, SeriesHistory* history, std::size_t length, std::uint64_t hint);

}  // namespace tracefold::tfold
