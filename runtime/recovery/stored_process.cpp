#include "runtime/recovery/stored_process.hpp"

#include <algorithm>

#include "runtime/journal/saved_symbols.hpp"

namespace tracefold::journal {
namespace {

LiveContents live_contents(const std::filesystem::path& path, std::uint64_t key) {
  try {
    return path.empty() ? LiveContents{} : read_live_file(path, key);
  } catch (const Error&) {
    return {.is_damaged = true};
  }
}

std::optional<StoredCheckpoint> read_checkpoint(spool::BlockReader blocks) {
  StoredCheckpoint stored;
  for (ByteSpan block; !(block = blocks.next_block()).empty();) {
    ByteReader in{block.subspan(1)};
    if (block.front() == static_cast<std::uint8_t>(CheckpointBlock::Head)) {
      stored.head = Checkpoint::get(in);
      return stored;
    }
    stored.folder_pieces.emplace_back(block.begin() + 1, block.end());
  }
  return std::nullopt;
}

}  // namespace

StoredProcess::StoredProcess(RankPaths paths, std::uint64_t key, std::size_t ranks)
    : paths_{std::move(paths)}, live_{live_contents(paths_.live, key)}, log_{paths_.log, key} {
  spool::BlockReader notes = log_.read(kProcessNotes);
  notes_ = std::make_unique<ProcessNotes>(notes, ranks);
  read_pulse();
  find_last_sign(ranks);
}

void StoredProcess::read_pulse() {
  pulse_.clock = notes_->clock.start();
  for (const spool::StreamId stream : kPulses) {
    spool::BlockReader blocks = log_.read(stream);
    const ByteSpan block = blocks.next_block();
    Pulse pulse;
    if (block.size() == sizeof pulse) std::memcpy(static_cast<void*>(&pulse), block.data(), sizeof pulse);
    if (pulse.clock.time > pulse_.clock.time) pulse_ = pulse;
  }
}

void StoredProcess::find_last_sign(std::size_t ranks) {
  latest_reading_ = pulse_.clock;
  for (const auto& [number, thread] : live_.threads) {
    if (thread.state.written.time > latest_reading_.time) latest_reading_ = thread.state.written;
  }
  last_sign_ = latest_reading_.time;
  is_running_ = notes_->identity.seems_alive(since_1970(last_sign_));
  if (!notes_->identity.is_alive().value_or(false) || live_.threads.empty()) return;
  // Each of several ranks has a keeper. If that is silent, the rank is stopped, and does not wait in its
  // call.
  constexpr Nanoseconds kLongestBetweenBeats = 1'000'000'000;
  const Nanoseconds now = realtime_now();
  const Nanoseconds silence = now - std::min(now, since_1970(last_sign_));
  if (ranks == 1 || silence < kLongestBetweenBeats) last_sign_ += silence;
}

std::vector<std::uint32_t> StoredProcess::threads() const {
  std::vector<std::uint32_t> numbers;
  for (const spool::StreamId stream : log_.streams()) {
    const std::uint64_t thread = stream / kStreamsPerThread - 1;
    if (thread < kNone && (numbers.empty() || numbers.back() != thread))
      numbers.push_back(static_cast<std::uint32_t>(thread));
  }
  return numbers;
}

const LiveThread* StoredProcess::live_thread(std::uint32_t thread) const {
  const auto found = live_.threads.find(thread);
  return found == live_.threads.end() ? nullptr : &found->second;
}

std::optional<StoredCheckpoint> StoredProcess::checkpoint(std::uint32_t thread) const {
  std::optional<StoredCheckpoint> newest;
  for (const std::uint64_t of_pair : {0U, 1U}) {
    auto stored = read_checkpoint(log_.read(stream_of(thread, ThreadStream::Checkpoint, of_pair)));
    if (stored && (!newest || stored->head.number > newest->head.number)) newest = std::move(stored);
  }
  return newest;
}

std::vector<std::string> StoredProcess::find_code(Symbolizer& symbols,
                                                  std::span<const std::filesystem::path> folders,
                                                  const Filter* filter) {
  std::vector<std::string> gone;
  const auto find = [&](Module& module, std::uint64_t version) {
    if (version != 0 && version_of(module.path) == version) return;
    module.path.clear();
    for (const std::filesystem::path& folder : folders) {
      const std::filesystem::path copy = folder / symbols_name({module, version});
      if (std::error_code ignored; !module.path.empty() || !std::filesystem::exists(copy, ignored)) continue;
      gone.push_back(module.name);
      if (holds_whole_symbols(copy)) module.path = copy;
    }
  };
  std::vector<Module> modules;
  for (ModuleFile file : notes_->loaded) {
    find(file.module, file.version);
    modules.push_back(std::move(file.module));
  }
  for (std::size_t i = 1; i < notes_->unloads.size(); ++i)
    find(notes_->unloads[i].module, notes_->unloaded_versions[i]);
  symbols.set_modules(std::move(modules));
  symbols_ = &symbols;
  filter_ = filter;
  return gone;
}

std::unique_ptr<RecordDecoder> StoredProcess::decoder(std::uint32_t thread, const ThreadState* state,
                                                      bool knows_all, EventSink& sink) const {
  RecordDecoder::Setup setup{
      .counter_count = state != nullptr ? state->counter_count : notes_->counters.size(),
      .warn = [](const std::string& /*text*/) {},
      .unloads = &notes_->unloads.front(),
      .find_library_call = [this](Word address) { return notes_->library_call_at(address); },
      .find_described_region = [this](Word address) { return notes_->described_region_at(address); }};
  if (setup.counter_count != 0 && setup.counter_count != notes_->counters.size())
    throw Error{"a thread has counters without names"};
  if (filter_ != nullptr) {
    setup.excludes_function = [this](Word address) {
      return filter_->excludes(symbols_->function_at({address}));
    };
    setup.excludes_user_region = [this](std::string_view name) { return filter_->excludes(name, name, ""); };
    setup.excludes_described = [this](const RegionDescription& region) {
      return filter_->excludes(region.name, region.name, region.file);
    };
  }
  Bytes notes;
  spool::BlockReader blocks = log_.read(stream_of(thread, ThreadStream::Notes));
  for (ByteSpan block; !(block = blocks.next_block()).empty();)
    notes.insert(notes.end(), block.begin(), block.end());
  if (state != nullptr) {
    if (state->note_bytes > notes.size()) throw Error{"the list of a thread's regions is cut short"};
    if (state->stack_high == UINT64_MAX || state->decoder.empty()) throw Error{"a thread has no stack"};
    if (!knows_all) notes.resize(state->note_bytes);
    setup.stack_low = state->stack_low;
    setup.stack_high = state->stack_high;
  }
  auto restored = std::make_unique<RecordDecoder>(std::move(setup), 0, sink);
  restored->restore(notes, state != nullptr ? ByteSpan{state->decoder} : ByteSpan{});
  return restored;
}

}  // namespace tracefold::journal
