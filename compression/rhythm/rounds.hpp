// A round is a thread's computing from one MPI call that may wait for another rank to the next. How the
// ranks' rounds differ is what makes them wait.
#pragma once

#include <compare>
#include <optional>

#include "model/event.hpp"

namespace tracefold {

/// The call sites that tell one kind of round from another.
struct RoundKey {
  SiteId before = kUnknownSite;  ///< Of the call that ended the round before.
  /// Of its first call that communicates. Any other may be one that only some ranks make now and then.
  SiteId first = kUnknownSite;
  SiteId last = kUnknownSite;
  auto operator<=>(const RoundKey&) const = default;
};

constexpr bool may_wait(EventKind kind) {
  switch (kind) {
    case EventKind::Send:
    case EventKind::Receive:
    case EventKind::SendDone:
    case EventKind::ReceiveDone:
    case EventKind::Probe:
    case EventKind::Collective:
    case EventKind::CollectiveDone:
    case EventKind::CommCreate:
    case EventKind::WindowSync: return true;
    default: return false;
  }
}

constexpr bool communicates(EventKind kind) {
  return may_wait(kind) || kind == EventKind::SendStart || kind == EventKind::ReceiveStart ||
         kind == EventKind::CollectiveStart;
}

/// Cuts a thread's outermost MPI calls into rounds. Stored rhythms depend on this rule.
class RoundCutter {
 public:
  static constexpr unsigned kMostCalls = 64;
  /// A shorter gap between two equal polls is waiting, not computing.
  static constexpr Nanoseconds kSpinGap = 500;

  struct Call {
    SiteId site = kUnknownSite;
    bool has_operations = false;
    bool communicates = false;
    bool may_wait = false;

    void add(EventKind operation) {
      has_operations = true;
      communicates = communicates || tracefold::communicates(operation);
      may_wait = may_wait || tracefold::may_wait(operation);
    }
  };

  /// Whether the call did nothing, like the one before it from the same place.
  [[nodiscard]] bool is_repeat(const Call& call) const {
    return !call.has_operations && !latest_.has_operations && call.site == latest_.site;
  }

  /// Gives the round that the call ends, if any.
  std::optional<RoundKey> add(const Call& call) {
    if (key_.first == kUnknownSite && call.communicates) key_.first = call.site;
    calls_ += is_repeat(call) ? 0 : 1;
    latest_ = call;
    if (!call.may_wait && calls_ < kMostCalls) return std::nullopt;
    const RoundKey ended{key_.before, key_.first, call.site};
    key_ = {call.site};
    calls_ = 0;
    return ended;
  }

  /// The round that is open, as far as it is known.
  [[nodiscard]] RoundKey open() const { return key_; }

 private:
  RoundKey key_;
  Call latest_{.has_operations = true};
  unsigned calls_ = 0;
};

}  // namespace tracefold
