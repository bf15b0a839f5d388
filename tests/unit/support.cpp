#include "support.hpp"

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "format/file.hpp"

namespace tracefold::test {
namespace {

struct PostOffice {
  std::mutex mutex;
  std::condition_variable arrived;
  std::map<std::pair<int, int>, std::deque<Bytes>> boxes;
};

class ThreadTeam final : public Team {
 public:
  ThreadTeam(PostOffice& post, int rank, int size) : post_{post}, rank_{rank}, size_{size} {}
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int to, ByteSpan message) override {
    const std::scoped_lock lock{post_.mutex};
    post_.boxes[{rank_, to}].emplace_back(message.begin(), message.end());
    post_.arrived.notify_all();
  }

  Bytes receive(int from) override {
    std::unique_lock lock{post_.mutex};
    std::deque<Bytes>& box = post_.boxes[{from, rank_}];
    if (!post_.arrived.wait_for(lock, std::chrono::minutes{1}, [&box] { return !box.empty(); }))
      throw Error{"the team is deadlocked"};
    Bytes message = std::move(box.front());
    box.pop_front();
    return message;
  }

 private:
  PostOffice& post_;
  int rank_;
  int size_;
};

}  // namespace

void EventStore::consume(std::span<const Event> batch) {
  for (const Event& event : batch)
    events.push_back({event.kind,
                      event.time,
                      event.region,
                      event.site,
                      {event.values().begin(), event.values().end()},
                      event.pause,
                      event.pause_is_last});
}

void feed(const Events& events, EventSink& sink) {
  EventBatcher batcher{sink};
  for (const StoredEvent& event : events) {
    batcher.add({event.time, event.values.data(), event.region, event.site, event.kind,
                 static_cast<std::uint8_t>(event.values.size()), event.pause_is_last, event.pause});
  }
  batcher.flush();
}

Events events_of(EventSource& source, std::uint32_t location) {
  EventStore store;
  source.read(location, store);
  return std::move(store.events);
}

Events untimed(Events events) {
  for (StoredEvent& event : events) {
    event.time = event.pause = 0;
    event.pause_is_last = false;
    if (!is_operation(event.kind)) event.values.clear();
  }
  return events;
}

std::vector<std::string> run_team(int size, const std::function<void(Team&)>& member) {
  PostOffice post;
  std::vector<std::string> failures(static_cast<std::size_t>(size));
  std::vector<std::thread> threads;
  threads.reserve(failures.size());
  for (int rank = 0; rank < size; ++rank) {
    threads.emplace_back([&, rank] {
      try {
        ThreadTeam team{post, rank, size};
        member(team);
      } catch (const std::exception& error) {
        failures[static_cast<std::size_t>(rank)] = error.what();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return failures;
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "tracefold-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw system_failure("cannot create " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Bytes read_file(const std::filesystem::path& path) {
  const MappedFile file{path};
  return {file.bytes().begin(), file.bytes().end()};
}

void write_file(const std::filesystem::path& path, ByteSpan bytes) {
  std::filesystem::remove(path);  // Truncating instead would make some file systems sync.
  std::ofstream{path, std::ios::binary} << as_text(bytes);
}

}  // namespace tracefold::test
