#include "runtime/journal/journal.hpp"

#include <unistd.h>

#include <algorithm>

#include "runtime/journal/saved_symbols.hpp"
#include "runtime/own_work.hpp"

namespace tracefold::journal {

NamedFile Journal::create(const std::filesystem::path& path, unsigned mode) {
  NamedFile file = create_file(path, mode);
  if (!file.descriptor.is_open()) throw std::system_error{errno, std::generic_category()};
  own_files_.emplace_back(path, identity_at(path));
  return file;
}

Journal::Journal(std::filesystem::path folder, RankFiles files)
    : folder_{std::move(folder)},
      is_remote_{!is_safe_to_map(folder_)},
      log_{create(folder_ / files.log_name(), 0666), files.key()} {
  try {
    live_.emplace(
        is_remote_ ? create(files.live_in_memory(), 0600) : create(folder_ / files.live_name(), 0666),
        files.key());
  } catch (const std::system_error& error) {
    note_failure(error.code().value());
  }
}

void Journal::note(ByteSpan note) noexcept {
  const SignalHold signals;
  try {
    const std::scoped_lock lock{mutex_};
    if (!has_stopped_) notes_.append(note);
  } catch (...) {
    note_failure(ENOMEM);
  }
  is_going();
}

void Journal::note_modules(std::span<const std::uint64_t> instrumented) {
  const SignalHold signals;
  const auto is_new = [this](const Module& module) {
    const std::scoped_lock lock{mutex_};
    return module_starts_.insert(module.start).second;
  };
  for (Module& module : loaded_modules(true)) {
    if (!is_new(module)) continue;
    const std::uint64_t version = version_of(module.path);
    const ModuleFile file{std::move(module), version};
    note(module_note(file));
    if (std::ranges::find(instrumented, file.module.bias) == instrumented.end()) continue;
    try {
      const std::filesystem::path path = folder_ / symbols_name(file);
      if (!save_symbols(file, path)) continue;
      const std::scoped_lock lock{mutex_};
      own_files_.emplace_back(path, identity_at(path));
    } catch (const std::system_error& error) {
      note_failure(error.code().value());
    }
  }
}

void Journal::note_unload(const Module& module, Ticks when) {
  const SignalHold signals;
  note(unload_note(module, when));
  const std::scoped_lock lock{mutex_};
  module_starts_.erase(module.start);
}

void Journal::beat(const Clock& clock) {
  if (!is_going()) return;
  SpoolStream& stream = pulses_[beats_++ % 2];
  stream.rewind();
  stream.append(spool::bytes_of(Pulse{clock.read_both(), realtime_now()}));
}

bool Journal::is_going() {
  if (log_.failure() == 0) return true;
  if (!has_stopped_.exchange(true) && live_) live_->note_failure(log_.failure());
  return false;
}

void Journal::note_failure(int reason) {
  int none = 0;
  if (!failure_.compare_exchange_strong(none, reason)) return;
  FirstFailure{}.attempt([&] {
    note(warning_note(system_failure("a part of the journal could not be kept", reason).what(), Loss::None));
  });
}

void Journal::remove_files() {
  const std::scoped_lock lock{mutex_};
  // The directory may have been moved, and another job's be in its place.
  for (const auto& [path, identity] : std::exchange(own_files_, {})) {
    if (identity_at(path) == identity) unlink(path.c_str());
  }
}

}  // namespace tracefold::journal
