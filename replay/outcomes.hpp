#pragma once

#include <optional>

#include "format/tfold/event_cursor.hpp"
#include "model/flat_map.hpp"

namespace tracefold {

/// Reads ahead of a replay to find how requests ended, since a wildcard receive has to be posted for the
/// message that it got, and a cancelled one for none.
class Outcomes {
 public:
  struct Outcome {
    bool cancelled = false;
    std::int64_t peer = 0;
    std::int64_t tag = 0;
  };

  Outcomes(const tfold::Reader& file, std::uint32_t location);

  /// Nothing unless the request was cancelled, or had a wildcard and was completed. Ask once, in order of
  /// ids.
  std::optional<Outcome> take(std::int64_t request);

 private:
  void note(const Event& event);
  void start(std::int64_t request, bool has_wildcard);

  tfold::EventCursor events_;
  std::int64_t newest_started_ = 0;
  FlatMap<std::uint64_t, bool> open_with_wildcard_;
  FlatMap<std::uint64_t, Outcome> found_;
};

}  // namespace tracefold
