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
  while (events_.next(event_)) {
    if (event_.kind == EventKind::Leave && meanings_[event_.region] == Meaning::Init) return;
  }
  throw Error{"rank " + std::to_string(file.definitions().locations[location].rank) +
              " has no recorded MPI_Init"};
}

bool CallReader::next(RecordedCall& call) {
  const Nanoseconds resumed = event_.time;
  bool found = false;
  while (!found && events_.next(event_))
    found = event_.kind == EventKind::Enter && meanings_[event_.region] != Meaning::Compute;
  call.compute_before = event_.time - resumed;
  if (!found || meanings_[event_.region] == Meaning::Finalize) return false;
  call.region = event_.region;
  read_inside(call);
  return true;
}

void CallReader::read_inside(RecordedCall& call) {
  const Nanoseconds entered = event_.time;
  call.operations.clear();
  call.arguments.clear();
  for (std::size_t depth = 1; depth > 0 && events_.next(event_);) {
    if (event_.kind == EventKind::Enter) {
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
