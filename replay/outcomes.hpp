#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "format/tfold/event_cursor.hpp"
#include "model/support/flat_map.hpp"
#include "replay/call_reader.hpp"

namespace tracefold {

/// Reads ahead of a replay to find how one thread's requests ended, since a wildcard receive has to be posted
/// for the message that it got, and a cancelled one for none.
class Outcomes {
 public:
  struct Outcome {
    bool cancelled = false;
    std::int64_t peer = op::kAnyPeer;  ///< Unless it received something.
    std::int64_t tag = 0;
  };

  /// Which threads of a process end whose requests. It also holds the few outcomes that only a long search
  /// would find.
  class Index {
   public:
    /// For each operation of each thread, a thread at a time.
    void note(std::uint32_t location, const RecordedCall::Operation& operation);

   private:
    friend Outcomes;
    struct Ender {
      std::uint32_t location = 0;
      std::uint64_t count = 0;
      // Of the requests that have to be searched for.
      std::int64_t lowest = INT64_MAX;
      std::int64_t highest = 0;
    };
    std::map<std::int64_t, std::vector<Ender>> enders_;  ///< By range of requests.
    std::map<std::int64_t, Outcome> listed_;
    FlatMap<std::uint64_t, bool> open_with_wildcard_;
    std::int64_t reach_ = 1024;  ///< A search goes this many requests past the one that it is for.
    std::int64_t own_range_ = -1;
    std::uint32_t location_ = kNone;
  };

  Outcomes(const tfold::Reader& file, const Index& index) : file_{file}, index_{index} {}

  /// Nothing unless the request was cancelled, or had a wildcard and was completed. Requests that are far
  /// older than one that was asked for are forgotten.
  std::optional<Outcome> find(std::int64_t request, bool has_wildcard);

 private:
  struct Search {
    tfold::EventCursor events;
    std::int64_t highest = 0;
  };

  std::optional<Outcome> search(std::int64_t request);
  void read_on(Search& search, std::int64_t request);

  const tfold::Reader& file_;
  const Index& index_;
  std::map<std::uint32_t, Search> searches_;  ///< By location.
  FlatMap<std::uint64_t, Outcome> found_;
  std::size_t tidy_at_ = 0;
};

}  // namespace tracefold
