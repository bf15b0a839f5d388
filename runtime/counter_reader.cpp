#include "runtime/counter_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "runtime/clock.hpp"
#include "runtime/session.hpp"

namespace tracefold {

CounterReader::CounterReader(Session& session, std::unique_ptr<ThreadCounters> counters, std::size_t count)
    : session_{session}, counters_{std::move(counters)}, count_{counters_ ? count : 0} {
  if (count_ > 0 && counters_->rise_gradually()) decide_on_sharing();
}

void CounterReader::decide_on_sharing() noexcept {
  constexpr int kTrials = 8;
  Nanoseconds quickest = UINT64_MAX;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Nanoseconds start = monotonic_now();
    counters_->read(std::span{shared_}.first(count_));
    quickest = std::min(quickest, monotonic_now() - start);
  }
  if (ReadSharing::pays_for(quickest)) sharing_.emplace(quickest);
}

std::size_t CounterReader::read_for_event(bool is_enter, std::span<std::int64_t> values) noexcept {
  if (!sharing_) return read(values);
  const Nanoseconds start = monotonic_now();
  if (!sharing_->serves(is_enter, start)) {
    read(shared_);
    sharing_->note_read(start, monotonic_now());
  }
  std::copy_n(shared_.begin(), count_, values.begin());
  return count_;
}

std::size_t CounterReader::read(std::span<std::int64_t> values) noexcept {
  if (count_ == 0) return 0;
  const int program_errno = errno;
  if (!counters_->read(values.first(count_)) && !std::exchange(has_failed_, true))
    session_.note_loss("reading the counters failed, so their totals are too low");
  errno = program_errno;
  return count_;
}

}  // namespace tracefold
