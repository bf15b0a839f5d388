#pragma once

#include "analysis/waits/letters.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// Pairs one rank's receives with the sends to it. MPI does that in order, for each sender, communicator and
/// tag, so such a channel has either sends or receives waiting.
class Mailbox {
 public:
  struct Item {
    Ticket ticket;
    std::uint32_t next = kNone;
    Offer offer;  ///< Only of a send.
  };
  struct Channel {
    std::uint32_t first = kNone;
    std::uint32_t last = kNone;
    bool has_sends = false;
  };

  /// Valid until the next one is asked for.
  Channel& channel(std::uint32_t sender, CommId comm, std::int32_t tag) {
    if (channels_.size() >= most_channels_) [[unlikely]] {
      forget_empty_channels();
    }
    return channels_.find_or_add({joined_key(sender, comm), static_cast<std::uint32_t>(tag)},
                                 [] { return Channel{}; });
  }

  /// The oldest send, or receive, that waits there. Null if there is none.
  const Item* first(const Channel& channel, bool is_send) {
    return channel.first != kNone && channel.has_sends == is_send ? &items_[channel.first] : nullptr;
  }

  void remove_first(Channel& channel) {
    if (channel.has_sends) --sends_;
    items_.give_back(channel.first);
    channel.first = items_[channel.first].next;
  }

  /// None of the other kind may wait there.
  Item& add(Channel& channel, bool is_send, const Ticket& ticket) {
    const std::uint32_t added = items_.take();
    (channel.first == kNone ? channel.first : items_[channel.last].next) = added;
    channel.last = added;
    channel.has_sends = is_send;
    if (is_send) ++sends_;
    Item& item = items_[added];
    item.ticket = ticket;
    item.next = kNone;
    return item;
  }

  [[nodiscard]] std::uint64_t waiting_sends() const { return sends_; }

 private:
  /// Most channels are used again and again, but some programs have a new tag for each message.
  [[gnu::noinline]] void forget_empty_channels() {
    channels_.erase_keys_if([this](const WideKey& key) { return channels_.find(key)->first == kNone; });
    most_channels_ = 2 * channels_.size() + kFewestKept;
  }

  static constexpr std::size_t kFewestKept = 64;
  FlatMap<WideKey, Channel> channels_;
  std::size_t most_channels_ = kFewestKept;
  Pool<Item> items_;
  std::uint64_t sends_ = 0;
};

}  // namespace tracefold::waits
