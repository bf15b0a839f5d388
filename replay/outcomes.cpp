#include "replay/outcomes.hpp"

#include <algorithm>

#include "replay/roles.hpp"

namespace tracefold {
namespace {

/// Each open wildcard receive may come with a few other requests.
constexpr std::int64_t kReachPerReceive = 4;
/// No search is started for a thread's first few: short threads come by the thousand.
constexpr std::uint64_t kListedPerEnder = 16;

std::uint64_t request_key(std::int64_t request) { return static_cast<std::uint64_t>(request); }

Outcomes::Outcome outcome_of(EventKind kind, const std::int64_t* fields) {
  if (kind != EventKind::ReceiveDone) return {.cancelled = kind == EventKind::Cancelled};
  const auto done = Event{.data = fields}.as<op::ReceiveDone>();
  return {false, done.peer, done.tag};
}

}  // namespace

void Outcomes::Index::note(std::uint32_t location, const RecordedCall::Operation& operation) {
  if (std::exchange(location_, location) != location) {
    own_range_ = -1;
    open_with_wildcard_ = {};
  }
  if (operation.kind == EventKind::ReceiveStart) {
    const auto posted = operation.as<op::ReceiveStart>();
    if (posted.request == op::kNoRequest) return;
    own_range_ = range_of_request(posted.request);
    if (posted.peer == op::kAnyPeer || posted.tag == op::kAnyTag)
      open_with_wildcard_.find_or_add(request_key(posted.request), [] { return true; });
    reach_ = std::max(reach_, kReachPerReceive * static_cast<std::int64_t>(open_with_wildcard_.size()));
    return;
  }
  const std::int64_t request = request_ended_by(operation.kind, operation.fields.data());
  if (request <= op::kNoRequest) return;
  const bool may_have_wildcard =
      range_of_request(request) != own_range_ || open_with_wildcard_.find(request_key(request)) != nullptr;
  open_with_wildcard_.erase(request_key(request));
  std::vector<Ender>& enders = enders_[range_of_request(request)];
  if (enders.empty() || enders.back().location != location) enders.push_back({location});
  Ender& ender = enders.back();
  if (++ender.count > kListedPerEnder && request > ender.highest - reach_) {
    ender.lowest = std::min(ender.lowest, request);
  } else if (operation.kind == EventKind::Cancelled ||
             (operation.kind == EventKind::ReceiveDone && may_have_wildcard)) {
    listed_[request] = outcome_of(operation.kind, operation.fields.data());
  }
  ender.highest = std::max(ender.highest, request);
}

void Outcomes::read_on(Search& search, std::int64_t request) {
  for (Event event; search.highest - index_.reach_ < request && search.events.next(event);) {
    if (event.kind == EventKind::Leave) search.events.skip_empty_repeats();
    const std::int64_t ended = is_operation(event.kind) ? request_ended_by(event.kind, event.data) : 0;
    if (ended <= op::kNoRequest || range_of_request(ended) != range_of_request(request)) continue;
    search.highest = std::max(search.highest, ended);
    if (ended > request - index_.reach_)
      found_.find_or_add(request_key(ended), [&event] { return outcome_of(event.kind, event.data); });
    if (ended == request) return;
  }
}

std::optional<Outcomes::Outcome> Outcomes::search(std::int64_t request) {
  if (const auto listed = index_.listed_.find(request); listed != index_.listed_.end()) return listed->second;
  const auto enders = index_.enders_.find(range_of_request(request));
  if (enders == index_.enders_.end()) return std::nullopt;
  if (found_.size() > tidy_at_) {
    found_.erase_keys_if(
        [&](std::uint64_t key) { return static_cast<std::int64_t>(key) <= request - index_.reach_; });
    tidy_at_ = 2 * found_.size() + static_cast<std::size_t>(index_.reach_);
  }
  for (const Index::Ender& ender : enders->second) {
    if (found_.find(request_key(request)) != nullptr) break;
    if (request > ender.highest) searches_.erase(ender.location);
    if (request < ender.lowest || request > ender.highest) continue;
    auto begun = searches_.find(ender.location);
    if (begun == searches_.end())
      begun =
          searches_.emplace(ender.location, Search{{file_, ender.location, tfold::EventCursor::Times::None}})
              .first;
    read_on(begun->second, request);
  }
  const Outcome* found = found_.find(request_key(request));
  return found == nullptr ? std::nullopt : std::optional{*found};
}

std::optional<Outcomes::Outcome> Outcomes::find(std::int64_t request, bool has_wildcard) {
  const std::optional<Outcome> outcome = search(request);
  const bool matters = outcome && (outcome->cancelled || (has_wildcard && outcome->peer != op::kAnyPeer));
  return matters ? outcome : std::nullopt;
}

}  // namespace tracefold
