#include "runtime/hooks/hooks.hpp"

#include <algorithm>
#include <cstring>

#include "model/markers.hpp"
#include "runtime/hooks/counter_watch.hpp"
#include "runtime/hooks/described_region.hpp"
#include "runtime/hooks/helper_threads.hpp"
#include "runtime/hooks/race_detector.hpp"
#include "runtime/hooks/recording_switch.hpp"
#include "runtime/hooks/thread_hooks.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/sampling/stack_source.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

constinit thread_local HookState tracefold_hook_state{};
constinit thread_local CounterWatch tracefold_counter_watch{};

namespace {

bool opens_region(RecordType type) {
  return type == RecordType::FunctionEnter || type == RecordType::AddressedEnter ||
         type == RecordType::LibraryEnter || type == RecordType::UserBegin ||
         type == RecordType::DescribedEnter;
}

/// Whether sampling is to find the call's callers. A function and a user region outlast theirs.
bool needs_path(Word header, std::span<const Word> words) {
  if (type_of(header) != RecordType::DescribedEnter) return type_of(header) == RecordType::LibraryEnter;
  const RegionDescription& about = std::bit_cast<const DescribedRegion*>(payload_of(header))->description;
  return about.role == RegionRole::Parallel ||
         (words[0] != 0 && about.paradigm != Paradigm::User && about.paradigm != Paradigm::Compiler);
}

bool start_thread(HookState& state) {
  Session* session = Session::instance();
  if (session == nullptr) return false;  // Too early: the C library is still starting.
  if (deafen_helper(state)) return false;
  {
    const SignalHold signals;
    const OwnWork own_work;
    state.recorder = session->start_thread(state);
    if (state.recorder != nullptr && stack_source != nullptr) stack_source->start_thread();
  }
  if (state.recorder == nullptr) state.activity = Activity::Deaf;
  return state.recorder != nullptr;
}

bool drain_as_pause(HookState& state) {
  const Ticks start = state.recorder->now();
  {
    const SignalHold signals;
    const ProgramState saved;
    if (!state.recorder->drain()) {
      state.activity = Activity::Deaf;
      return false;
    }
  }
  write_record(
      state, state.cursor, header_of(RecordType::Pause), [&state] { return state.recorder->now(); },
      std::array{start});
  return true;
}

bool make_room(HookState& state) { return !state.recorder->is_full() || drain_as_pause(state); }

}  // namespace

Farewell* own_farewell(std::uint64_t place) noexcept {
  start_recording_thread();
  ThreadRecorder* const recorder = is_listening() ? tracefold_hook_state.recorder : nullptr;
  if (recorder == nullptr) return nullptr;
  recorder->ask_for_place(place);
  return &recorder->farewell();
}

Ticks read_clock_slowly() noexcept {
  const ThreadRecorder* const recorder = tracefold_hook_state.recorder;
  return recorder == nullptr ? kNow : recorder->now();
}

void drain_early() noexcept {
  if (const HookGuard guard; guard) drain_as_pause(tracefold_hook_state);
}

void start_recording_thread() noexcept {
  if (const HookGuard guard; guard && tracefold_hook_state.recorder == nullptr)
    start_thread(tracefold_hook_state);
}

void mark_switch(Ticks ticks) noexcept {
  HookState& state = tracefold_hook_state;
  if (state.recorder == nullptr && !start_thread(state)) return;
  const bool is_off = is_switched_off();
  const Ticks since = latest_switch();
  if (is_off == state.recorder->is_marked_off() || ticks < since) return;
  state.recorder->note_mark(is_off);
  // No user region lacks its frame.
  append_slowly(header_of(is_off ? RecordType::UserBegin : RecordType::UserEnd, kOffRegion.size()), since,
                std::array<Word, 2>{}, kOffRegion);
}

void append_slowly(Word header, Ticks ticks, std::span<const Word> words, std::string_view name) noexcept {
  HookState& state = tracefold_hook_state;
  if (name.empty() && try_append_watched(state, header, ticks, words)) return;
  if (state.recorder == nullptr && !start_thread(state)) return;
  if (is_switched_off() != state.recorder->is_marked_off()) [[unlikely]] {
    mark_switch(ticks);
  }
  state.recorder->show_hook(header);
  if (stack_source != nullptr && needs_path(header, words)) [[unlikely]] {
    stack_source->record_path(words[0]);
    if (state.activity == Activity::Deaf) return;
  }

  // A drain goes before an enter and after a leave, so that its time never lands in a short region.
  const RecordType type = type_of(header);
  if (opens_region(type) && !make_room(state)) return;
  std::array<std::int64_t, kMaxValues> counters;
  CounterReader& reader = state.recorder->counters();
  const bool is_counted = has_counters(type);
  const std::size_t counter_count = is_counted ? reader.count() : 0;
  if (is_counted) reader.read_before_clock(opens_region(type), counters);
  if (ticks == kNow) ticks = state.recorder->now();
  const bool was_in_mpi =
      state.nesting != Nesting::Outside ? type != RecordType::LibraryEnter : type == RecordType::LibraryLeave;
  if (is_counted) reader.read_after_clock(ticks, was_in_mpi, counters);
  if (!opens_region(type) && !make_room(state)) return;

  Word* out = state.cursor;
  *out++ = header;
  *out++ = ticks;
  out = std::ranges::copy(words, out).out;
  if (!name.empty()) std::memcpy(out, name.data(), name.size());
  out += words_for(name.size());
  for (std::size_t i = 0; i < counter_count; ++i) *out++ = static_cast<Word>(counters[i]);
  announce_release(&state.cursor);
  publish_record(state, out, sum_of({state.cursor, out}));
}

}  // namespace tracefold
