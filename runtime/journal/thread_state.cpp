#include "runtime/journal/thread_state.hpp"

#include <array>

namespace tracefold::journal {
namespace {

auto numbers_in(auto& state) {
  return std::array{&state.thread,        &state.is_main,   &state.has_ended,  &state.logs_events,
                    &state.counter_count, &state.stack_low, &state.stack_high, &state.written.ticks,
                    &state.written.time,  &state.events,    &state.note_bytes, &state.first_word,
                    &state.seal};
}

}  // namespace

void ThreadState::put(ByteWriter& out) const {
  for (const std::uint64_t* number : numbers_in(*this)) out.number(*number);
  out.blob(decoder);
}

ThreadState ThreadState::get(ByteReader& in) {
  ThreadState state;
  for (std::uint64_t* number : numbers_in(state)) *number = in.number();
  if (state.counter_count > kMaxValues) throw Error{"a thread has too many counters"};
  const ByteSpan decoder = in.blob();
  state.decoder.assign(decoder.begin(), decoder.end());
  return state;
}

void Checkpoint::put(ByteWriter& out) const {
  out.number(number);
  state.put(out);
  for (const std::int64_t word : waits.words) out.signed_number(word);
  out.blob(profile);
  out.number(resumption.open.size());
  for (const auto& [region, site] : resumption.open) {
    out.number(region);
    out.number(site);
  }
  out.number(resumption.last_time);
  out.number(spilled_blocks);
}

Checkpoint Checkpoint::get(ByteReader& in) {
  Checkpoint checkpoint{in.number(), ThreadState::get(in)};
  for (std::int64_t& word : checkpoint.waits.words) word = in.signed_number();
  const ByteSpan profile = in.blob();
  checkpoint.profile.assign(profile.begin(), profile.end());
  checkpoint.resumption.open.resize(in.count());
  for (auto& call : checkpoint.resumption.open)
    call = {in.index(kNone, "a region"), in.index(kNone, "a site")};
  checkpoint.resumption.last_time = in.number();
  checkpoint.spilled_blocks = in.number();
  return checkpoint;
}

Bytes pack_profile(const Profile& profile) {
  constexpr std::size_t kUsualPathBytes = 24;
  ByteWriter out;
  out.reserve(profile.tree().size() * kUsualPathBytes);
  for (PathId path = 1; path < profile.tree().size(); ++path) {
    const PathTotals& totals = profile.totals(path);
    out.number(path - profile.tree()[path].parent);
    out.number(profile.tree()[path].region);
    for (const std::uint64_t number : {totals.visits, totals.inclusive, totals.shortest, totals.longest})
      out.number(number);
    for (const std::uint64_t bytes : totals.traffic.bytes) out.number(bytes);
    for (const std::uint64_t count : profile.counters(path)) out.number(count);
  }
  if (!profile.annotations().empty()) {
    out.number(0);  // No path is its own parent.
    profile.annotations().put(out);
  }
  return out.take();
}

Profile unpack_profile(ByteSpan bytes, std::size_t counter_count, std::size_t regions) {
  Profile profile{counter_count};
  ByteReader in{bytes};
  for (PathId path = 1; !in.at_end(); ++path) {
    const PathId parent = path - in.index(std::uint64_t{path} + 1, "a call path's parent");
    if (parent == path) {
      profile.annotations() = Annotations::get(in, path);
      break;
    }
    if (profile.child(parent, in.index(regions, "a call path's region")) != path)
      throw Error{"the call paths are no tree"};
    PathTotals& totals = profile.totals(path);
    for (std::uint64_t* number : {&totals.visits, &totals.inclusive, &totals.shortest, &totals.longest})
      *number = in.number();
    for (std::uint64_t& moved : totals.traffic.bytes) moved = in.number();
    for (std::uint64_t& count : profile.counters(path)) count = in.number();
  }
  return profile;
}

}  // namespace tracefold::journal
