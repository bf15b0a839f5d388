#include "compression/row.hpp"

#include <algorithm>
#include <numeric>

namespace tracefold {
namespace {

using Values = std::vector<std::int64_t>;

/// The shortest sequence that has both in it.
Values interleaved(const Values& left, const Values& right) {
  std::vector common(left.size() + 1, std::vector<std::uint32_t>(right.size() + 1));
  for (std::size_t i = left.size(); i-- > 0;) {
    for (std::size_t j = right.size(); j-- > 0;)
      common[i][j] =
          left[i] == right[j] ? common[i + 1][j + 1] + 1 : std::max(common[i + 1][j], common[i][j + 1]);
  }
  Values both;
  for (std::size_t i = 0, j = 0; i < left.size() || j < right.size();) {
    if (i < left.size() && j < right.size() && left[i] == right[j])
      ++j;
    else if (i == left.size() || (j < right.size() && common[i][j + 1] > common[i + 1][j])) {
      both.push_back(right[j++]);
      continue;
    }
    both.push_back(left[i++]);
  }
  return both;
}

}  // namespace

std::int64_t Row::at(std::size_t visit) const {
  if (visit < lead.size()) return lead[visit];
  visit -= lead.size();
  return wrapping_add(cycle[visit % cycle.size()],
                      wrapping_mul(drift, static_cast<std::int64_t>(visit / cycle.size())));
}

void Row::shorten() {
  for (std::size_t period = 1; period < cycle.size(); ++period) {
    if (cycle.size() % period != 0) continue;
    const std::int64_t step = wrapping_sub(cycle[period], cycle.front());
    bool repeats = true;
    for (std::size_t i = 0; repeats && i < cycle.size(); ++i)
      repeats = wrapping_sub(at(lead.size() + i + period), cycle[i]) == step;
    if (!repeats) continue;
    cycle.resize(period);
    drift = step;
  }
  for (; !lead.empty() && wrapping_add(lead.back(), drift) == cycle.back(); lead.pop_back()) {
    cycle.pop_back();
    cycle.insert(cycle.begin(), lead.back());
  }
}

std::optional<Row> row_of(const Column& column, bool is_table, std::size_t longest) {
  // The loop may have been found only after a few passes, which shortening takes back.
  const Tail tail = tail_of(column.pattern);
  if (column.lag != 0 || tail.start > 4 * longest || tail.period > longest) return std::nullopt;
  PatternCursor differences{column.pattern};
  Row row;
  std::int64_t value = is_table ? 0 : column.table.front();
  for (std::uint64_t visit = 0; visit < tail.start + tail.period; ++visit) {
    (visit < tail.start ? row.lead : row.cycle).push_back(value);
    value = wrapping_add(value, wrapping_mul(differences.next(), column.scale));
  }
  row.drift = wrapping_sub(value, row.cycle.front());
  if (is_table) {
    // An index that goes on rising leaves the table: the visits ended before that.
    for (; row.drift != 0 && static_cast<std::size_t>(value) < column.table.size();
         value += differences.next() * column.scale)
      row.cycle.push_back(value);
    row.drift = 0;
    for (Values* part : {&row.lead, &row.cycle}) {
      for (std::int64_t& index : *part)
        index = column.table[std::min(static_cast<std::size_t>(index), column.table.size() - 1)];
    }
  }
  row.shorten();
  return row.lead.size() + row.cycle.size() <= longest ? std::optional{std::move(row)} : std::nullopt;
}

Column column_of(Row row, bool is_table) {
  if (is_table && row.drift != 0) throw Error{"a peer is out of range"};
  row.shorten();
  Column column{{row.at(0)}, 1, {}};
  if (row.lead.empty() && row.cycle.size() == 1 && row.drift == 0) return column;
  if (is_table) {
    column.table = row.lead;
    column.table.insert(column.table.end(), row.cycle.begin(), row.cycle.end());
    std::iota(row.lead.begin(), row.lead.end(), 0);
    std::iota(row.cycle.begin(), row.cycle.end(), row.lead.size());
  }
  ByteWriter shape;
  ByteWriter values;
  for (std::size_t visit = 0; visit < row.lead.size() + row.cycle.size(); ++visit) {
    if (visit == row.lead.size()) shape.number(Pattern::loop_of(1));
    shape.number(Pattern::run_of(1));
    values.signed_number(wrapping_sub(row.at(visit + 1), row.at(visit)));
  }
  shape.number(Pattern::kLoopEnd);
  column.pattern = {shape.take(), values.take()};
  return column;
}

std::optional<Alignment> align(const std::vector<Values>& parts, std::size_t longest) {
  std::vector<const Values*> longest_first;
  longest_first.reserve(parts.size());
  for (const Values& part : parts) longest_first.push_back(&part);
  std::ranges::stable_sort(longest_first, std::greater{}, [](const Values* part) { return part->size(); });
  Alignment alignment;
  for (const Values* part : longest_first) {
    if (part->size() <= longest) alignment.whole = interleaved(alignment.whole, *part);
    if (part->size() > longest || alignment.whole.size() > longest) return std::nullopt;
  }
  for (const Values& part : parts) {
    std::vector<bool>& taken = alignment.taken.emplace_back();
    auto wanted = part.begin();
    for (const std::int64_t value : alignment.whole) {
      taken.push_back(wanted != part.end() && *wanted == value);
      if (taken.back()) ++wanted;
    }
  }
  return alignment;
}

}  // namespace tracefold
