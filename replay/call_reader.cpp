#include "replay/call_reader.hpp"

#include <algorithm>

namespace tracefold {

CallReader::CallReader(const tfold::Reader& file, std::uint32_t location) : events_{file, location} {
  for (const Region& region : file.definitions().regions) {
    Meaning& meaning =
        meanings_.emplace_back(region.paradigm == Paradigm::Mpi ? Meaning::Call : Meaning::Compute);
    if (meaning == Meaning::Call && (region.name == "MPI_Init" || region.name == "MPI_Init_thread"))
      meaning = Meaning::Init;
    if (meaning == Meaning::Call && region.name == "MPI_Finalize") meaning = Meaning::Finalize;
  }
  if (file.definitions().locations[location].mpi_span == 0) {
    events_.next(event_);
    return;
  }
  while (events_.next(event_)) {
    if (event_.kind == EventKind::Leave && meanings_[event_.region] == Meaning::Init) return;
  }
  throw Error{"rank " + std::to_string(file.definitions().locations[location].rank) +
              " has no recorded MPI_Init"};
}

bool CallReader::next(RecordedCall& call) {
  Nanoseconds compute = 0;
  if (queued_.empty() && !has_ended_) {
    bool found = false;
    for (Nanoseconds before = event_.time; !found && events_.next(event_); before = event_.time) {
      compute += event_.time - before - event_.pause;
      found = event_.kind == EventKind::Enter && meanings_[event_.region] != Meaning::Compute;
    }
    has_ended_ = !found || meanings_[event_.region] == Meaning::Finalize;
    if (found) read_inside(call);
    if (!has_ended_ && !queued_.empty()) queued_.push_back(call);
    if (!has_ended_ && queued_.empty()) {
      call.compute_before = compute;
      return true;
    }
  }
  const bool has_more = !queued_.empty();
  if (has_more) {
    call = std::move(queued_.front());
    queued_.pop_front();
  }
  call.compute_before = compute;
  call.is_in_finalize = has_ended_;
  return has_more;
}

void CallReader::read_inside(RecordedCall& call) {
  call.region = event_.region;
  Nanoseconds entered = event_.time;
  call.operations.clear();
  call.arguments.clear();
  for (std::size_t depth = 1; depth > 0 && events_.next(event_);) {
    if (event_.kind == EventKind::Enter && meanings_[event_.region] != Meaning::Compute) {
      const Nanoseconds began = event_.time;
      RecordedCall nested;
      read_inside(nested);
      entered += event_.time - began;
      queued_.push_back(std::move(nested));
    } else if (event_.kind == EventKind::Enter) {
      ++depth;
    } else if (event_.kind == EventKind::Leave) {
      --depth;
    } else if (event_.kind == EventKind::Argument) {
      call.arguments.push_back(event_.as<op::Argument>().value);
    } else {
      RecordedCall::Operation& operation = call.operations.emplace_back();
      operation.kind = event_.kind;
      std::ranges::copy(event_.values(), operation.fields.begin());
    }
  }
  call.duration = event_.time - entered;
}

}  // namespace tracefold
