#include "compression/rhythm/round_meter.hpp"

#include <algorithm>

namespace tracefold {
namespace {

constexpr std::size_t kMostKinds = 2048;

}  // namespace

void RoundMeter::consume(std::span<const Event> events) {
  for (const Event& event : events) {
    left_at_ += event.pause;
    if (is_operation(event.kind)) {
      operation(event.kind);
      continue;
    }
    if (event.region >= meanings_.size()) [[unlikely]] {
      learn_regions_up_to(event.region);
    }
    if (meanings_[event.region] == Meaning::Compute) continue;
    if (event.kind == EventKind::Leave) {
      leave_call(meanings_[event.region], event.time);
    } else {
      enter_call(event.site, event.time);
    }
  }
}

void RoundMeter::learn_regions_up_to(RegionId region) {
  while (meanings_.size() <= region)
    meanings_.push_back(meaning_of_(static_cast<RegionId>(meanings_.size())));
}

[[gnu::noinline]] RoundMeter::Live* RoundMeter::find_kind(SiteId before, SiteId first, SiteId last) {
  const std::pair<std::uint64_t, std::uint64_t> words{std::uint64_t{before} << 32U | first, last};
  if (live_.size() == kMostKinds && by_key_.find(words) == nullptr) return nullptr;
  Live* const live = by_key_.find_or_add(words, [&] {
    const RoundKey key{before, first, last};
    return &live_.emplace_back(Live{.series = {.keys = {key}, .start = rounds_}, .key = key});
  });
  if (latest_ != nullptr) latest_->next = live;
  return live;
}

[[gnu::always_inline]] inline void RoundMeter::end_block(Live& live, std::size_t scale) {
  const Nanoseconds time = std::exchange(live.blocks[scale], 0);
  if (scale + 1 < RoundSeries::kScales) live.blocks[scale + 1] += time;
  const std::uint64_t position = (live.series.rounds - 1) >> RoundSeries::block_bits(scale);
  if (live.series.scales[scale].add(position, time) && ++rows_[scale] > RoundSeries::rows_at(scale) / 2 * 3)
    thin(scale);
}

void RoundMeter::end_round(SiteId before, SiteId first, SiteId last) {
  const Nanoseconds time = std::exchange(round_, 0);
  Live* live = latest_ == nullptr ? nullptr : latest_->next;
  if (live == nullptr || live->key.before != before || live->key.first != first || live->key.last != last)
      [[unlikely]] {
    live = find_kind(before, first, last);
    if (live == nullptr) return;
  }
  latest_ = live;
  total_ += time;
  ++rounds_;
  live->blocks.front() = time;
  const auto full = static_cast<unsigned>(std::countr_zero(++live->series.rounds));
  end_block(*live, 0);
  for (std::size_t scale = 1; scale < RoundSeries::kScales && RoundSeries::block_bits(scale) <= full; ++scale)
    end_block(*live, scale);
}

/// One threshold for all series leaves the rows to those that take the time.
void RoundMeter::thin(std::size_t scale) {
  const Nanoseconds threshold = std::max(total_ / RoundSeries::rows_at(scale),
                                         live_.front().series.scales[scale].threshold / 8 * 9 + 8);
  rows_[scale] = 0;
  for (Live& live : live_) {
    live.series.scales[scale].raise_threshold(threshold);
    rows_[scale] += live.series.scales[scale].rows.size();
  }
}

std::vector<RoundSeries> RoundMeter::finish() {
  constexpr Nanoseconds kLeastShare = 2000;
  std::vector<RoundSeries> series;
  for (Live& live : live_) {
    for (std::size_t scale = 1; scale < RoundSeries::kScales; ++scale) end_block(live, scale);
  }
  for (Live& live : live_) {
    live.series.sum = live.series.longest = live.series.scales.front().total;
    // A round that happens once is in the histograms as it was.
    if (live.series.rounds > 1 && live.series.sum > total_ / kLeastShare)
      series.push_back(std::move(live.series));
  }
  live_.clear();
  latest_ = nullptr;
  keep_heaviest(series);
  return series;
}

}  // namespace tracefold
