#pragma once

#include <optional>

#include "analysis/waits/script.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// What is kept about each request from its start to its end. One request may both send and receive. Most
/// tools number requests in a row, so those that are open at once seldom need the same place in a ring.
template <class Request>
class OpenRequests {
 public:
  /// Returns the request of that number that was still open, if any.
  std::optional<Request> add(Part::Role role, std::int64_t id, const Request& request) {
    Place& place = place_of(id);
    if (place.role != Part::Role::Nothing || others_.size() > 0) [[unlikely]] {
      return add_among_others(role, id, request);
    }
    place = {id, role, request};
    return std::nullopt;
  }

  bool take(Part::Role role, std::int64_t id, Request& request) {
    if (Place& place = place_of(id); place.id == id && place.role == role) [[likely]] {
      place.role = Part::Role::Nothing;
      request = place.request;
      return true;
    }
    const Request* const found = others_.find(key_of(role, id));
    if (found == nullptr) return false;
    request = *found;
    others_.erase(key_of(role, id));
    return true;
  }

 private:
  struct Place {
    std::int64_t id = 0;
    Part::Role role = Part::Role::Nothing;  ///< If it is free.
    Request request;
  };
  static constexpr std::size_t kLargestRing = 4096;

  static WideKey key_of(Part::Role role, std::int64_t id) {
    return {static_cast<std::uint64_t>(role), static_cast<std::uint64_t>(id)};
  }
  Place& place_of(std::int64_t id) { return ring_[static_cast<std::size_t>(id) & mask_]; }

  [[gnu::noinline]] std::optional<Request> add_among_others(Part::Role role, std::int64_t id,
                                                            const Request& request) {
    Request earlier;
    const bool was_open = take(role, id, earlier);
    if (others_.size() >= ring_.size() / 8 && ring_.size() < kLargestRing) grow();
    if (Place& place = place_of(id); place.role == Part::Role::Nothing) {
      place = {id, role, request};
    } else {
      others_.find_or_add(key_of(role, id), [&request] { return request; });
    }
    return was_open ? std::optional{earlier} : std::nullopt;
  }

  void grow() {
    mask_ = 2 * ring_.size() - 1;
    for (const Place& place : std::exchange(ring_, std::vector<Place>(mask_ + 1))) {
      if (place.role != Part::Role::Nothing) place_of(place.id) = place;
    }
  }

  std::vector<Place> ring_{4};
  std::size_t mask_ = 3;
  FlatMap<WideKey, Request> others_;
};

}  // namespace tracefold::waits
