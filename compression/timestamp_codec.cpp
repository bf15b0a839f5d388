#include "compression/timestamp_codec.hpp"

#include <algorithm>
#include <bit>

namespace tracefold {
namespace {

/// Timestamps are rounded, never deltas, so that errors cannot add up.
Nanoseconds step_for(Nanoseconds bound) { return bound == 0 ? 1 : 2 * bound; }

bool bit_of(std::uint64_t value, unsigned position) { return ((value >> position) & 1U) != 0; }

}  // namespace

std::string to_string(TimingMode timing) {
  if (!timing.keeps_timestamps) return "histogram";
  return timing.bound == 0 ? "exact" : std::to_string(timing.bound) + "ns";
}

DeltaModel::LeadingBits& DeltaModel::leading_bits(unsigned length) {
  for (auto& [known, models] : leading_) {
    if (known == length) return models;
  }
  return leading_.emplace_back(length, LeadingBits{}).second;
}

template <class Coder>
std::uint64_t DeltaModel::code(Coder& coder, std::uint64_t delta) {
  if (coder.code(is_zero_, delta == 0)) return 0;
  // The length counts the bits below the highest one that is set.
  const auto true_length = static_cast<unsigned>(std::bit_width(delta | 1U)) - 1;
  if (!coder.code(same_length_, true_length == last_length_)) {
    unsigned node = 1;
    for (unsigned position = 6; position-- > 0;) {
      node = 2 * node + (coder.code(length_[node], bit_of(true_length, position)) ? 1 : 0);
    }
    last_length_ = node - 64;
  }
  LeadingBits& leading = leading_bits(last_length_);
  std::uint64_t value = 1;
  for (unsigned position = last_length_; position-- > 0;) {
    const bool wanted = bit_of(delta, position);
    value = 2 * value +
            ((value < leading.size() ? coder.code(leading[value], wanted) : coder.code_even(wanted)) ? 1 : 0);
  }
  return value;
}

std::vector<DeltaModel>& DeltaContexts::next(const Event& event) {
  std::uint64_t identity = mix_hash(paths_.back(), static_cast<std::uint64_t>(event.kind) + 1);
  if (event.kind == EventKind::Enter) {
    identity = mix_hash(identity, std::uint64_t{event.site} << 32U | event.region);
    paths_.push_back(identity);
  } else if (event.kind == EventKind::Leave && paths_.size() > 1) {
    paths_.pop_back();
  }
  // Recursion makes call paths without number; beyond this many, contexts share their models.
  constexpr std::uint64_t kMostContexts = 1U << 16U;
  const std::uint64_t context =
      (mix_hash(std::exchange(previous_, identity) * 3, identity) >> 32U) % kMostContexts;
  return *by_context_.find_or_add(context, [this] { return &models_.emplace_back(1 + counters_); });
}

TimestampEncoder::TimestampEncoder(BlockSink& sink, Nanoseconds bound, Nanoseconds begin,
                                   std::size_t counters)
    : coder_{sink}, contexts_{counters}, bound_{bound}, begin_{begin} {}

void TimestampEncoder::consume(std::span<const Event> events) {
  for (const Event& event : events) {
    std::vector<DeltaModel>& models = contexts_.next(event);
    const std::uint64_t steps = (event.time - begin_ + bound_) / step_for(bound_);
    const std::uint64_t delta_steps = models.front().code(coder_, steps - std::exchange(steps_, steps));
    const std::uint64_t pause = std::min(event.pause / step_for(bound_), delta_steps);
    if (delta_steps != 0) pauses_.code(coder_, pause == 0 ? 0 : 2 * pause + (event.pause_is_last ? 1 : 0));
    for (std::size_t i = 0; !is_operation(event.kind) && i + 1 < models.size(); ++i) {
      const std::int64_t delta = wrapping_sub(event.data[i], std::exchange(counters_[i], event.data[i]));
      models[i + 1].code(coder_, static_cast<std::uint64_t>(delta));
    }
  }
}

TimestampDecoder::TimestampDecoder(BlockSource& source, Nanoseconds bound, Nanoseconds begin,
                                   std::size_t counters)
    : coder_{source}, contexts_{counters}, step_{step_for(bound)}, time_{begin}, counter_count_{counters} {}

void TimestampDecoder::stamp(Event& event) {
  std::vector<DeltaModel>& models = contexts_.next(event);
  const std::uint64_t delta_steps = models.front().code(coder_, 0);
  const std::uint64_t pause = delta_steps == 0 ? 0 : pauses_.code(coder_, 0);
  event.time = time_ += delta_steps * step_;
  event.pause = static_cast<std::uint32_t>(std::min(pause / 2, delta_steps) * step_);
  event.pause_is_last = pause % 2 == 1;
  if (is_operation(event.kind)) return;
  for (std::size_t i = 0; i < counter_count_; ++i) {
    counters_[i] = wrapping_add(counters_[i], static_cast<std::int64_t>(models[i + 1].code(coder_, 0)));
  }
  event.data = counters_.data();
  event.size = static_cast<std::uint8_t>(counter_count_);
}

}  // namespace tracefold
