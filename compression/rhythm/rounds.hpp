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
    std::uint32_t traits = 0;

    void add(EventKind operation) { traits |= kTraitsOf[static_cast<std::size_t>(operation)]; }
  };

  /// Whether the call did nothing, like the one before it from the same place.
  [[nodiscard]] bool is_repeat(const Call& call) const {
    return (call.traits | latest_traits_) == 0 && call.site == latest_site_;
  }

  /// Gives the round that the call ends, if any.
  std::optional<RoundKey> add(const Call& call) {
    if (key_.first == kUnknownSite && (call.traits & kCommunicates) != 0) key_.first = call.site;
    calls_ += is_repeat(call) ? 0 : 1;
    latest_site_ = call.site;
    latest_traits_ = call.traits;
    if ((call.traits & kMayWait) == 0 && calls_ < kMostCalls) return std::nullopt;
    const RoundKey ended{key_.before, key_.first, call.site};
    key_ = {call.site};
    calls_ = 0;
    return ended;
  }

  /// The round that is open, as far as it is known.
  [[nodiscard]] RoundKey open() const { return key_; }

 private:
  enum Trait : std::uint8_t { kHasOperations = 1, kCommunicates = 2, kMayWait = 4 };
  static constexpr auto kTraitsOf = [] {
    std::array<std::uint8_t, kEventKinds> traits{};
    for (std::size_t index = 0; index < kEventKinds; ++index) {
      const auto kind = static_cast<EventKind>(index);
      traits[index] =
          kHasOperations | (communicates(kind) ? kCommunicates : 0) | (may_wait(kind) ? kMayWait : 0);
    }
    return traits;
  }();

  // Apart, since a compiler would copy them as one, and stall the processor on what was just stored in
  // halves.
  SiteId latest_site_ = kUnknownSite;
  RoundKey key_;
  std::uint32_t latest_traits_ = kHasOperations;
  unsigned calls_ = 0;
};

}  // namespace tracefold
