#include "format/tfold/series.hpp"

#include <algorithm>
#include <cmath>

#include "model/support/flat_map.hpp"

namespace tracefold::tfold {

Classes classes_of(std::span<const std::int64_t> values) {
  Classes classes;
  FlatMap<std::uint64_t, std::uint32_t> numbers;
  classes.of.reserve(values.size());
  for (const std::int64_t value : values)
    classes.of.push_back(numbers.find_or_add(zigzag(value), [&classes] { return classes.count++; }));
  return classes;
}

std::size_t side_of(std::size_t length) {
  const auto side = static_cast<std::size_t>(std::lround(std::sqrt(length)));
  return side * side == length ? side : 0;
}

std::size_t sheared(std::size_t index, std::size_t side, std::size_t shear) {
  const std::size_t row = index / side;
  const std::size_t column = index % side;
  const bool backwards = shear % 2 == 1;
  if (shear < 2) return row * side + (column + (backwards ? side - row : row)) % side;
  return (row + (backwards ? side - column : column)) % side * side + column;
}

void SeriesHistory::add(const Values& values) {
  constexpr std::size_t kMostEntries = 1024;
  constexpr std::size_t kMostValues = std::size_t{1} << 21U;
  if (values.size() < 4 || std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end()) return;
  entries_.push_back(std::make_shared<const Entry>(Entry{values, classes_of(values)}));
  values_ += values.size();
  for (; entries_.size() > kMostEntries || (values_ > kMostValues && entries_.size() > 1);
       entries_.pop_front())
    values_ -= entries_.front()->values.size();
}

void put_pattern(NumberSink& out, const Pattern& pattern, std::uint64_t hint) {
  ByteReader values{pattern.values};
  std::uint64_t depth = 0;
  for (ByteReader shape{pattern.shape}; !shape.at_end();) {
    const std::uint64_t token = shape.number();
    out.put(Slot::Shape, token, depth);
    if (token % 2 == 0) out.put(Slot::Difference, values.number(), hint);
    if (token % 2 == 1) depth = token == Pattern::kLoopEnd ? depth - 1 : depth + 1;
  }
  out.put(Slot::Shape, 0);
}

Pattern get_pattern(NumberSource& in, std::uint64_t hint) {
  ByteWriter shape;
  ByteWriter values;
  std::uint64_t depth = 0;
  for (std::uint64_t token = in.get(Slot::Shape); token != 0; token = in.get(Slot::Shape, depth)) {
    shape.number(token);
    if (token % 2 == 0) values.number(in.get(Slot::Difference, hint));
    if (token % 2 == 1) depth = token == Pattern::kLoopEnd ? depth - 1 : depth + 1;
  }
  Pattern pattern{shape.take(), values.take()};
  check_pattern(pattern);
  return pattern;
}

}  // namespace tracefold::tfold
