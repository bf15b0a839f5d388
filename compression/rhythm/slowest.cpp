#include "compression/rhythm/slowest.hpp"

#include <algorithm>
#include <cmath>

namespace tracefold {
namespace {

/// A row that had only some chance of being kept stands for those that were not.
double estimate(const Slowest& slowest) {
  double sum = 0;
  for (const Slowest::Row& row : slowest.rows)
    sum += static_cast<double>(std::max(row.longest, slowest.threshold));
  return sum;
}

Slowest::Row joined(const Slowest::Row& one, const Slowest::Row& other) {
  Slowest::Row row = other.longest > one.longest ? other : one;
  row.known = one.known + other.known;
  row.sum = one.sum + other.sum;
  return row;
}

}  // namespace

void Slowest::raise_threshold(Nanoseconds at_least) {
  if (at_least <= threshold) return;
  threshold = at_least;
  std::erase_if(rows, [this](const Row& row) { return row.longest <= cut_at(row.position); });
  if (rows.capacity() > 4 * rows.size()) rows.shrink_to_fit();
}

void Slowest::merge(Slowest other) {
  raise_threshold(other.threshold);
  other.raise_threshold(threshold);
  const double apart = estimate(*this) + estimate(other);

  std::vector<Row> both;
  both.reserve(std::max(rows.size(), other.rows.size()));
  auto theirs = other.rows.begin();
  for (const Row& row : rows) {
    while (theirs != other.rows.end() && theirs->position < row.position) both.push_back(*theirs++);
    both.push_back(theirs != other.rows.end() && theirs->position == row.position ? joined(row, *theirs++)
                                                                                  : row);
  }
  both.insert(both.end(), theirs, other.rows.end());
  rows = std::move(both);

  // The same dice make the three estimates err alike, so their ratio is far better than each.
  const double share = apart > 0 ? estimate(*this) / apart : 0;
  total =
      std::max({total, other.total,
                static_cast<Nanoseconds>(std::llround(share * static_cast<double>(total + other.total)))});
}

}  // namespace tracefold
