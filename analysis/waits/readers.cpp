#include "analysis/waits/readers.hpp"

#include "analysis/waits/parcel.hpp"

namespace tracefold::waits {
namespace {

std::uint64_t events_of_ranks(const Cast& cast, std::uint32_t first, std::uint32_t end) {
  std::uint64_t events = 0;
  for (std::uint32_t each = cast.first_location_of(first); each < cast.first_location_of(end); ++each)
    events += cast.definitions().locations[each].events;
  return events;
}

}  // namespace

Readers::Readers(Team& team, Cast& cast, EventSource& source)
    : team_{team},
      allotment_{cast.ranks(), team.size()},
      first_{allotment_.first_of(team.rank())},
      progress_{"finding waits", events_of_ranks(cast, first_, allotment_.first_of(team.rank() + 1))} {
  EffortMeters effort{source};
  for (std::uint32_t rank = first_; rank < allotment_.first_of(team.rank() + 1); ++rank) {
    std::vector<ThreadReader> threads;
    for (std::uint32_t each = cast.first_location_of(rank); each < cast.first_location_of(rank + 1); ++each) {
      EffortMeter* const meter = meters_.emplace_back(effort.meter_for(each)).get();
      threads.emplace_back(cast, each, source.batches_of(each), meter, progress_);
    }
    ranks_.push_back(std::make_unique<RankReader>(cast, std::move(threads)));
  }
}

/// Each rank's next script is on its way while the root is busy with the one before.
void Readers::read(std::uint32_t rank, Script& script) {
  const int owner = allotment_.owner_of(rank);
  if (owner == team_.rank()) return ranks_[rank - first_]->read(script);
  while (!arrived_.contains(rank)) {
    Bytes parcel = team_.receive(owner);
    const std::uint64_t whose = ByteReader{parcel}.number();
    arrived_.emplace(static_cast<std::uint32_t>(whose), std::move(parcel));
  }
  const auto parcel = arrived_.extract(rank);
  ByteReader in{parcel.mapped()};
  in.number();
  unpack(in, script.calls);
  unpack(in, script.parts);
  unpack(in, script.shares);
  unpack(in, script.syncs);
  if (script.calls.empty()) return;
  ByteWriter request;
  request.number(rank);
  team_.send(owner, request.bytes());
}

void Readers::serve() {
  Script script;
  std::size_t unfinished = ranks_.size();
  const auto send_next = [&](std::uint64_t rank) {
    ranks_.at(rank - first_)->read(script);
    ByteWriter parcel;
    parcel.number(rank);
    pack(parcel, script.calls);
    pack(parcel, script.parts);
    pack(parcel, script.shares);
    pack(parcel, script.syncs);
    team_.send(0, parcel.bytes());
    if (script.calls.empty()) --unfinished;
  };
  for (std::size_t each = 0; each < ranks_.size(); ++each) send_next(first_ + each);
  while (unfinished > 0) send_next(ByteReader{team_.receive(0)}.number());
}

std::vector<Readers::Yield> Readers::finish() {
  ByteWriter out;
  auto meter = meters_.begin();
  for (const std::unique_ptr<RankReader>& rank : ranks_) {
    for (const ThreadReader& thread : rank->threads()) {
      pack(out, thread.profile().rows);
      out.blob(*meter ? (*meter)->finish() : Bytes{});
      ++meter;
    }
  }
  ranks_.clear();
  meters_.clear();
  std::vector<Yield> yields;
  for (const Bytes& parcel : gather(team_, out.bytes())) {
    for (ByteReader in{parcel}; !in.at_end();) {
      Yield& yield = yields.emplace_back();
      unpack(in, yield.profile.rows);
      unpack(in, yield.effort);
    }
  }
  return yields;
}

}  // namespace tracefold::waits
