#pragma once

#include <algorithm>
#include <deque>
#include <functional>

#include "compression/rhythm/round_series.hpp"
#include "model/stream.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {

/// Measures one location's rounds from the end of MPI_Init, in constant time per event and bounded memory.
class RoundMeter final : public EventSink {
 public:
  enum class Meaning : std::uint8_t { Compute, Call, Init };

  explicit RoundMeter(std::function<Meaning(RegionId)> meaning_of) : meaning_of_{std::move(meaning_of)} {}

  void consume(std::span<const Event> events) override;

  // In place of consume(), for events without a pause. Regions that are computing need no call.
  void enter_call(SiteId site, Nanoseconds time) {
    if (depth_++ != 0) return;
    gap_ = time - std::min(left_at_, time);
    call_.site = site;
    call_.traits = 0;
  }
  void operation(EventKind kind) {
    if (depth_ == 1) call_.add(kind);
  }
  void leave_call(Meaning meaning, Nanoseconds time) {
    if (--depth_ == 0) end_call(meaning, time);
  }

  /// Call once. The series have the events' own sites.
  std::vector<RoundSeries> finish();

 private:
  struct Live {
    RoundSeries series;
    std::array<Nanoseconds, RoundSeries::kScales> blocks{};  ///< The sums of those that are not yet full.
    RoundKey key;
    Live* next = nullptr;  ///< The kind that last came after it.
  };

  void learn_regions_up_to(RegionId region);
  void end_call(Meaning meaning, Nanoseconds time) {
    left_at_ = time;
    if (!has_started_) [[unlikely]] {
      has_started_ = meaning == Meaning::Init;
      return;
    }
    if (!cutter_.is_repeat(call_) || gap_ >= RoundCutter::kSpinGap) round_ += gap_;
    if (const std::optional<RoundKey> key = cutter_.add(call_)) end_round(key->before, key->first, key->last);
  }
  void end_round(SiteId before, SiteId first, SiteId last);
  Live* find_kind(SiteId before, SiteId first, SiteId last);
  void end_block(Live& live, std::size_t scale);
  void thin(std::size_t scale);

  std::function<Meaning(RegionId)> meaning_of_;
  std::vector<Meaning> meanings_;
  bool has_started_ = false;
  std::size_t depth_ = 0;
  Nanoseconds left_at_ = 0;  ///< The end of the latest call, and all pauses since.
  Nanoseconds gap_ = 0;
  Nanoseconds round_ = 0;
  RoundCutter::Call call_;
  RoundCutter cutter_;

  std::deque<Live> live_;
  FlatMap<std::pair<std::uint64_t, std::uint64_t>, Live*> by_key_;
  Live* latest_ = nullptr;
  Nanoseconds total_ = 0;
  std::uint64_t rounds_ = 0;
  std::array<std::size_t, RoundSeries::kScales> rows_{};
};

}  // namespace tracefold
