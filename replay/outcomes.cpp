#include "replay/outcomes.hpp"

#include <algorithm>

#include "model/operations.hpp"

namespace tracefold {
namespace {

std::uint64_t key_of(std::int64_t request) { return static_cast<std::uint64_t>(request); }

}  // namespace

Outcomes::Outcomes(const tfold::Reader& file, std::uint32_t location)
    : events_{file, location, tfold::EventCursor::Times::None} {}

void Outcomes::start(std::int64_t request, bool has_wildcard) {
  if (request == op::kNoRequest) return;
  newest_started_ = std::max(newest_started_, request);
  open_with_wildcard_.find_or_add(key_of(request), [has_wildcard] { return has_wildcard; });
}

void Outcomes::note(const Event& event) {
  switch (event.kind) {
    case EventKind::SendStart: return start(event.as<op::SendStart>().request, false);
    case EventKind::ReceiveStart: {
      const auto posted = event.as<op::ReceiveStart>();
      return start(posted.request, posted.peer == op::kAnyPeer || posted.tag == op::kAnyTag);
    }
    case EventKind::ReceiveDone: {
      const auto done = event.as<op::ReceiveDone>();
      const bool* has_wildcard = open_with_wildcard_.find(key_of(done.request));
      if (has_wildcard != nullptr && *has_wildcard)
        found_.find_or_add(key_of(done.request), [&done] { return Outcome{false, done.peer, done.tag}; });
      return open_with_wildcard_.erase(key_of(done.request));
    }
    case EventKind::Cancelled:
      found_.find_or_add(key_of(event.data[0]), [] { return Outcome{.cancelled = true}; });
      [[fallthrough]];
    case EventKind::SendDone:
    case EventKind::RequestFree: return open_with_wildcard_.erase(key_of(event.data[0]));
    default: return;
  }
}

std::optional<Outcomes::Outcome> Outcomes::take(std::int64_t request) {
  for (Event event; (newest_started_ < request || open_with_wildcard_.find(key_of(request)) != nullptr) &&
                    events_.next(event);)
    note(event);
  const Outcome* found = found_.find(key_of(request));
  if (found == nullptr) return std::nullopt;
  const Outcome outcome = *found;
  found_.erase(key_of(request));
  return outcome;
}

}  // namespace tracefold
