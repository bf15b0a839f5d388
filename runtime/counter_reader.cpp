#include "runtime/counter_reader.hpp"

#include <cerrno>
#include <utility>

#include "runtime/session.hpp"

namespace tracefold {

CounterReader::CounterReader(Session& session, std::unique_ptr<ThreadCounters> counters, std::size_t count)
    : session_{session}, counters_{std::move(counters)}, count_{counters_ ? count : 0} {}

std::size_t CounterReader::read_for_event(bool /*is_enter*/, std::span<std::int64_t> values) noexcept {
  return read(values);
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
