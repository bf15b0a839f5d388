#include "replay/call_reader.hpp"

#include <algorithm>

#include "replay/roles.hpp"

namespace tracefold {

CallReader::CallReader(const tfold::Reader& file, std::uint32_t location)
    : CallReader{file, location, Expander::Times::None, 0} {}

CallReader::CallReader(const tfold::Reader& file, std::uint32_t location, Expander::Times drawing,
                       std::uint64_t seed)
    : events_{file, location, drawing, seed} {
  for (const Region& region : file.definitions().regions) {
    Meaning& meaning =
        meanings_.emplace_back(region.paradigm == Paradigm::Mpi ? Meaning::Call : Meaning::Compute);
    if (meaning == Meaning::Call && (region.name == "MPI_Init" || region.name == "MPI_Init_thread"))
      meaning = Meaning::Init;
    if (meaning == Meaning::Call && region.name == "MPI_Finalize") meaning = Meaning::Finalize;
  }
  const Location& recorded = file.definitions().locations[location];
  while (events_.next(event_)) {
    time_ = event_.time;
    if (recorded.mpi_span == 0 ||
        (event_.kind == EventKind::Leave && meanings_[event_.region] == Meaning::Init))
      return;
  }
  throw Error{"rank " + std::to_string(recorded.rank) + " has no recorded MPI_Init"};
}

CallReader::Progress CallReader::read(RecordedCall& call, std::uint64_t most_events) {
  if (queued_.empty() && !has_ended_) {
    if (empty_call_ && read_repeats(call)) return Progress::Call;
    const Progress found = pass_computing(most_events);
    if (found == Progress::Unfinished) return found;
    has_ended_ = found == Progress::End || meanings_[event_.region] == Meaning::Finalize;
    if (found == Progress::Call) read_inside(call);
    if (!has_ended_ && !queued_.empty()) queued_.push_back(call);
    if (!has_ended_ && queued_.empty() && call.operations.empty())
      empty_call_.emplace(call.region, call.site);
  }
  const bool has_call = !has_ended_ || !queued_.empty();
  if (!queued_.empty()) {
    call = std::move(queued_.front());
    queued_.pop_front();
  }
  call.compute_before = std::exchange(compute_, 0);
  call.events_before = std::exchange(events_before_, 0);
  call.is_in_finalize = has_ended_;
  if (has_call) return Progress::Call;
  call.repeats = 1;
  return Progress::End;
}

CallReader::Progress CallReader::pass_computing(std::uint64_t most_events) {
  for (; most_events > 0; --most_events) {
    const bool follows_enter = event_.kind == EventKind::Enter;
    if (!events_.next(event_)) return Progress::End;
    compute_ += event_.time - std::exchange(time_, event_.time) - event_.pause;
    if (event_.kind == EventKind::Enter && meanings_[event_.region] != Meaning::Compute)
      return Progress::Call;
    ++events_before_;
    if (!follows_enter || event_.kind != EventKind::Leave) continue;
    const Expander::Repeats more = events_.skip_empty_repeats();
    compute_ += more.between + more.inside;
    time_ += more.between + more.inside;
    events_before_ += 2 * more.calls;
  }
  return Progress::Unfinished;
}

bool CallReader::read_repeats(RecordedCall& call) {
  const Expander::Repeats more = events_.skip_empty_repeats();
  if (more.calls == 0) {
    empty_call_.reset();
    return false;
  }
  time_ += more.between + more.inside;
  std::tie(call.region, call.site) = *empty_call_;
  call.repeats = more.calls;
  call.compute_before = more.between;
  call.duration = more.inside;
  call.events_before = 0;
  call.is_nested = call.is_in_finalize = false;
  call.operations.clear();
  call.arguments.clear();
  return true;
}

void CallReader::read_inside(RecordedCall& call, std::size_t nesting) {
  call.region = event_.region;
  call.site = event_.site;
  call.repeats = 1;
  call.is_nested = false;
  Nanoseconds entered = event_.time;
  call.operations.clear();
  call.arguments.clear();
  for (std::size_t depth = 1; depth > 0 && events_.next(event_);) {
    limits::add(call.operations.size(), call.arguments.size(), 1, limits::kOperationsOfCall,
                "the count of one MPI call's operations");
    if (event_.kind == EventKind::Enter && meanings_[event_.region] != Meaning::Compute) {
      const Nanoseconds began = event_.time;
      RecordedCall nested;
      limits::add(queued_.size(), 1, 1, limits::kOperationsOfCall, "the count of calls inside one MPI call");
      read_inside(nested, limits::add(nesting, 1, 1, limits::kNestedMpiCalls, "the depth of MPI calls"));
      nested.is_nested = true;
      entered += event_.time - began;
      queued_.push_back(std::move(nested));
    } else if (event_.kind == EventKind::Enter) {
      ++depth;
    } else if (event_.kind == EventKind::Leave) {
      --depth;
    } else if (event_.kind == EventKind::Argument) {
      call.arguments.push_back(event_.as<op::Argument>().value);
    } else if (is_mpi_operation(event_.kind)) {
      RecordedCall::Operation& operation = call.operations.emplace_back();
      operation.kind = event_.kind;
      std::ranges::copy(event_.values(), operation.fields.begin());
    }
  }
  call.duration = event_.time - entered;
  time_ = event_.time;
}

}  // namespace tracefold
