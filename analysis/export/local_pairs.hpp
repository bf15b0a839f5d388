#pragma once

#include <array>
#include <map>

#include "model/event.hpp"

namespace tracefold {

/// Finds the operations on windows and files that an excerpt has only one end of: a lock without its
/// unlock, an access without its completion, and so on. It has to see one location's excerpt twice.
class LocalPairs {
 public:
  /// False for an end without its start and, after rewind(), for a start without its end.
  bool keeps(const Event& event);
  void rewind();

 private:
  enum Sort : std::int64_t { kHandle, kRequest, kLock, kAccess };
  using Key = std::array<std::int64_t, 3>;  ///< The sort, the window or file, and the request or peer.

  bool open(const Key& key);
  bool close(const Key& key) { return open_since_.erase(key) > 0; }
  bool keeps_sync(const Event& event);
  bool keeps_foreign(const Event& event);

  std::uint64_t position_ = 0;
  std::map<Key, std::uint64_t> open_since_;
  std::map<Key, std::uint64_t> unclosed_since_;
};

}  // namespace tracefold
