// Finds each thread's newest call stack in the journals. No event is read for that.
#include <algorithm>
#include <cmath>

#include "runtime/recovery/recovery.hpp"
#include "runtime/recovery/stored_job.hpp"

namespace tracefold::journal {
namespace {

/// Keeps only the time of the last.
struct LastEvent final : EventSink {
  Nanoseconds time = 0;
  void consume(std::span<const Event> events) override { time = events.empty() ? time : events.back().time; }
};

class Finder {
 public:
  explicit Finder(const std::filesystem::path& directory) : stored_{directory} {}

  Whereabouts find() {
    StoredJob::United united =
        stored_.unite(std::bind_front(&Finder::threads_of, this), [this] { decoders_.clear(); });
    for (Whereabouts::Thread& thread : found_.threads) {
      const Location& location = united.definitions.locations[thread.location];
      const LocationIds& ids = united.ranks[location.rank].threads[location.thread];
      for (Whereabouts::OpenCall& call : thread.stack)
        call = {ids.regions[call.region], ids.sites[call.site], call.length};
    }
    found_.definitions = std::move(united.definitions);
    found_.definitions.run = stored_.facts();
    // A process is there for up to a beat after its last.
    constexpr Nanoseconds kBeat = 250'000'000;
    found_.skew = kBeat;
    return std::move(found_);
  }

 private:
  std::vector<ThreadRecord> threads_of(std::uint32_t /*rank*/, const StoredProcess* process,
                                       Nanoseconds begin) {
    using Life = Whereabouts::Life;
    // It has gone on since its journal stopped.
    if (process != nullptr && process->live().log_failure != 0) process = nullptr;
    found_.ranks.push_back(process == nullptr      ? Life::Unknown
                           : process->is_running() ? Life::Running
                                                   : Life::Ended);
    std::vector<std::uint32_t> numbers =
        process != nullptr ? process->threads() : std::vector<std::uint32_t>{};
    std::stable_partition(numbers.begin(), numbers.end(),
                          [process](std::uint32_t number) { return number == process->notes().mpi_thread; });
    std::vector<ThreadRecord> records;
    for (const std::uint32_t number : numbers) {
      try {
        if (add_thread(*process, number)) records.push_back({&decoders_.back()->catalog(), {.begin = begin}});
      } catch (const Error& error) {
        stored_.warn_of_damage(process->paths().log, error.what());
        found_.ranks.back() = Life::Unknown;
      }
    }
    for (Whereabouts::Thread& thread : std::span{found_.threads}.last(records.size()))
      thread.outlives_others = records.size() < numbers.size();
    if (!records.empty()) return records;
    ++locations_;
    return {{&no_catalog_, {.begin = begin}}};
  }

  /// False if it has ended.
  bool add_thread(const StoredProcess& process, std::uint32_t number) {
    std::optional<LiveThread> checkpointed;
    const LiveThread* live = process.live_thread(number);
    if (live == nullptr || !live->has_all_records) {
      const std::optional<StoredCheckpoint> checkpoint = process.checkpoint(number);
      if (!checkpoint) throw Error{"a thread has no whole checkpoint"};
      live = &checkpointed.emplace(LiveThread{checkpoint->head.state, {}, false, checkpoint->head.waits});
    }
    if (live->state.has_ended != 0) return false;
    last_event_ = {};
    std::unique_ptr<RecordDecoder> decoder = process.decoder(number, &live->state, false, last_event_);
    decoder->decode(live->records, process.scale());
    const Nanoseconds seen =
        std::max(checkpointed ? live->state.written.time : process.last_sign(), last_event_.time);

    Whereabouts::Thread& thread = found_.threads.emplace_back(
        Whereabouts::Thread{locations_++, {}, live->waits, process.since_1970(seen)});
    for (const Event& enter : decoder->open_regions())
      thread.stack.push_back({enter.region, enter.site, seen - std::min(seen, enter.time)});
    constexpr Ticks kMany = Ticks{1} << 30U;
    const ClockReading reading = process.latest_reading();
    thread.nanoseconds_per_tick =
        std::max(static_cast<double>(process.scale().length_of(kMany)), 1.0) / static_cast<double>(kMany);
    const double ticks_since =
        static_cast<double>(static_cast<std::int64_t>(seen - reading.time)) / thread.nanoseconds_per_tick;
    thread.ticks_at_last_sign = reading.ticks + static_cast<Ticks>(std::llround(ticks_since));
    decoders_.push_back(std::move(decoder));
    return true;
  }

  StoredJob stored_;
  Whereabouts found_;
  LastEvent last_event_;
  std::vector<std::unique_ptr<RecordDecoder>> decoders_;
  Catalog no_catalog_;
  std::uint32_t locations_ = 0;
};

}  // namespace

Whereabouts read_whereabouts(const std::filesystem::path& directory) { return Finder{directory}.find(); }

}  // namespace tracefold::journal
