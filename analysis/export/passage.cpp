#include "analysis/export/passage.hpp"

#include <algorithm>

#include "format/tfold/event_cursor.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

/// A source that pushes its events can only be stopped by an exception.
class Stopper final : public EventSink {
 public:
  struct Stop {};

  explicit Stopper(PassageSink& sink) : sink_{sink} {}

  void consume(std::span<const Event> events) override {
    for (const Event& event : events) {
      if (!sink_.take(event)) throw Stop{};
    }
  }

 private:
  PassageSink& sink_;
};

void read_folded(const tfold::Reader& file, std::uint32_t index, Nanoseconds jump_to, PassageSink& sink) {
  const Location& location = file.definitions().locations[index];
  const Process& process = file.definitions().processes[location.rank];
  tfold::EventCursor cursor{file, index};
  // Close enough, for a clock's drift is slight.
  const Nanoseconds local = jump_to - (process.global_time(jump_to) - jump_to);
  const bool jumps = jump_to > process.global_time(location.begin);
  sink.start(jumps ? cursor.seek(local) : Prefix{});
  Nanoseconds last = 0;
  for (Event event; cursor.next(event);) {
    event.time = last = std::max(last, process.global_time(event.time));
    if (!sink.take(event)) return;
  }
}

}  // namespace

void read_passage(const OpenTrace& trace, std::uint32_t location, Nanoseconds jump_to, PassageSink& sink) {
  if (const auto* folded = dynamic_cast<const tfold::Reader*>(trace.events.get()))
    return naming_file(trace.file.path, [&] { read_folded(*folded, location, jump_to, sink); });
  sink.start({});
  try {
    Stopper stopper{sink};
    trace.events->read(location, stopper);
  } catch (const Stopper::Stop&) {
    return;
  }
}

WaitMeter::WaitMeter(const Definitions& definitions) {
  for (const Region& region : definitions.regions) {
    Kind& kind = kinds_.emplace_back(Kind::Busy);
    if (region.paradigm != Paradigm::Mpi || region.role == RegionRole::FileIo ||
        region.role == RegionRole::FileMetadata)
      continue;
    const std::string name = lower_case(region.name);
    const bool starts_or_ends = name == "mpi_init" || name == "mpi_init_thread" || name == "mpi_finalize";
    kind = starts_or_ends ? Kind::StartOrEnd : Kind::MayWait;
  }
}

void WaitMeter::start(const Prefix& prefix) {
  stack_ = {Kind::Busy};
  for (const Prefix::Call& call : prefix.open_calls) stack_.push_back(kinds_[call.region]);
  last_ = UINT64_MAX;
  sum_ = 0;
}

Nanoseconds WaitMeter::add(const Event& event) {
  constexpr Nanoseconds kLeastWork = 200;  // Even a call that does not wait takes about this long.
  if (stack_.back() == Kind::MayWait && event.time > last_ && event.time - last_ > kLeastWork)
    sum_ += event.time - last_ - kLeastWork;
  last_ = event.time;
  if (event.kind == EventKind::Enter) stack_.push_back(kinds_[event.region]);
  if (event.kind == EventKind::Leave && stack_.size() > 1) stack_.pop_back();
  return sum_;
}

}  // namespace tracefold
