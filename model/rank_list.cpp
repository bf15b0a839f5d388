#include "model/rank_list.hpp"

#include <algorithm>
#include <iterator>

namespace tracefold {

RankList::RankList(std::span<const int> ranks) {
  for (const int rank : ranks) push_back(rank);
}

RankList RankList::range(std::int64_t first, std::int64_t count) {
  RankList list;
  list.append({first, 1, count});
  return list;
}

void RankList::push_back(std::int64_t rank) {
  if (!runs_.empty()) {
    Run& run = runs_.back();
    if (run.count == 1) run.stride = rank - run.first;
    if (rank == run.last() + run.stride) {
      ++run.count;
      return;
    }
  }
  runs_.push_back({rank, 0, 1});
}

void RankList::append(Run run) {
  for (std::int64_t done = 0; done < run.count; ++done) {
    push_back(run.first + done * run.stride);
    if (runs_.back().count > 1 && runs_.back().stride == run.stride) {
      runs_.back().count += run.count - done - 1;
      return;
    }
  }
}

std::int64_t RankList::size() const {
  std::int64_t total = 0;
  for (const Run& run : runs_) total += run.count;
  return total;
}

std::optional<std::int64_t> RankList::index_of(std::int64_t rank) const {
  std::int64_t before = 0;
  for (const Run& run : runs_) {
    const std::int64_t step = run.stride == 0 ? 0 : (rank - run.first) / run.stride;
    if (step >= 0 && step < run.count && run.first + step * run.stride == rank) return before + step;
    before += run.count;
  }
  return std::nullopt;
}

std::vector<int> RankList::to_vector() const {
  std::vector<int> ranks;
  for (const Run& run : runs_) {
    for (std::int64_t i = 0; i < run.count; ++i)
      ranks.push_back(static_cast<int>(run.first + i * run.stride));
  }
  return ranks;
}

std::string RankList::to_string() const {
  std::string text;
  for (const Run& run : runs_) {
    if (!text.empty()) text += ',';
    text += std::to_string(run.first);
    if (run.count == 1) continue;
    text += run.count == 2 ? ',' : '-';
    text += std::to_string(run.last());
    if (run.count > 2 && run.stride != 1) text.append(":").append(std::to_string(run.stride));
  }
  return text;
}

}  // namespace tracefold
