#pragma once

#include <deque>

#include "analysis/waits/open_requests.hpp"
#include "analysis/waits/thread_reader.hpp"

namespace tracefold::waits {

/// Writes one rank's script, with its threads' calls in the order of time. It reads ahead to the end of each
/// request, which alone tells whom a wildcard receive matched, and whether a request was cancelled.
class RankReader {
 public:
  RankReader(Cast& cast, std::vector<ThreadReader> threads);

  /// Swaps the next calls into `script`.
  void read(Script& script);
  [[nodiscard]] const std::vector<ThreadReader>& threads() const { return threads_; }

 private:
  struct Page {
    Script script;
    std::size_t open_requests = 0;
  };
  struct Request {
    std::uint64_t page = 0;
    std::uint32_t part = 0;
    std::uint32_t slot = 0;
    std::uint32_t location = 0;
    bool is_known = false;
    Instant started = 0;
    Instant returned = 0;
  };
  /// When a thread next enters or leaves a call.
  struct Turn {
    Instant time;
    std::uint32_t thread;
    bool leaves;
  };

  struct Fork {
    std::uint32_t master = 0;
    PathId path = 0;
  };

  void fill(Page& page);
  void queue(const Turn& turn);
  void add_call(ThreadReader& thread, bool enters, bool leaves);
  void add_syncs(const Turn& turn);
  void start(ThreadReader::Operation& operation, const Call& call, bool leaves);
  void end_request(const ThreadReader& thread, const Part& part, std::int64_t request);
  void drop_request(const ThreadReader& thread, const ThreadReader::Operation& operation);
  Part* close(const Request& request);
  std::uint32_t take_slot();

  Cast& cast_;
  std::vector<ThreadReader> threads_;
  std::vector<Turn> turns_;
  FlatMap<std::uint64_t, Fork> forks_;  ///< The latest of each team.
  std::size_t most_pages_;
  std::deque<Page> pages_;
  std::uint64_t first_page_ = 0;
  Page* last_page_ = nullptr;  ///< While it is filled.
  std::uint64_t last_number_ = 0;
  Script spare_;
  bool is_through_ = false;
  OpenRequests<Request> requests_;
  std::uint32_t slots_ = 0;
  std::vector<std::uint32_t> free_slots_;
};

}  // namespace tracefold::waits
