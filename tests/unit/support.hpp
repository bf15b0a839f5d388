// What the unit tests share: seeded randomness, stored events, a team of threads, scratch folders.
#pragma once

#include <filesystem>
#include <functional>
#include <random>
#include <vector>

#include "model/stream.hpp"
#include "model/team.hpp"

namespace tracefold::test {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_{seed} {}
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution{low, high}(engine_);
  }
  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }
  bool one_in(std::uint64_t chances) { return below(chances) == 0; }
  std::int64_t any() { return static_cast<std::int64_t>(engine_()); }

 private:
  std::mt19937_64 engine_;
};

struct StoredEvent {
  EventKind kind = EventKind::Enter;
  Nanoseconds time = 0;
  RegionId region = 0;
  SiteId site = kUnknownSite;
  std::vector<std::int64_t> values;
  std::uint32_t pause = 0;
  bool pause_is_last = false;
  bool operator==(const StoredEvent&) const = default;
};
using Events = std::vector<StoredEvent>;

class EventStore final : public EventSink {
 public:
  void consume(std::span<const Event> batch) override;
  Events events;
};

void feed(const Events& events, EventSink& sink);
Events events_of(EventSource& source, std::uint32_t location);
/// The calls alone, without times and counters.
Events untimed(Events events);

class BlockStore final : public BlockSink, public BlockSource {
 public:
  void append(ByteSpan block) override { blocks.emplace_back(block.begin(), block.end()); }
  ByteSpan next_block() override { return read_ < blocks.size() ? ByteSpan{blocks[read_++]} : ByteSpan{}; }
  std::vector<Bytes> blocks;

 private:
  std::size_t read_ = 0;
};

/// Runs `member` on `size` threads at once. Returns each one's exception text, or "".
std::vector<std::string> run_team(int size, const std::function<void(Team&)>& member);

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

Bytes read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, ByteSpan bytes);

}  // namespace tracefold::test
