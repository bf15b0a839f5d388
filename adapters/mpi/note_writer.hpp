// Writes what a thread waits for into its journal.
#pragma once

#include <algorithm>

#include "model/wait_notes.hpp"
#include "runtime/clock.hpp"

namespace tracefold::mpi {

/// The process may be killed or read between any two stores, so the head is withdrawn before the list
/// changes. Only a writer that converts to true may be used.
class NoteWriter {
 public:
  explicit NoteWriter(Waits* waits) : waits_{waits} {}
  explicit operator bool() const { return waits_ != nullptr; }

  void withdraw() const { put(note::kHead, 0); }
  void begin() {
    withdraw();
    sum_ = 0;
  }
  void list(std::size_t position, const note::Awaited& awaited) {
    if (position >= note::kMostListed) return;
    put(note::kList + 2 * position, awaited);
    sum_ += awaited.sum();
  }
  void publish(note::Head head) const {
    put(note::kCheck, sum_ + head.word);
    put(note::kHead, head.word);
  }

  void note_send(const note::Awaited& send) const {
    put(note::kLatestSend, send);
    put(note::kLatestSend + 2, send.sum());
  }
  void note_collective(std::int64_t comm, std::uint32_t number) const {
    put(note::count_slot(comm), static_cast<std::uint64_t>(comm) << 32U | number);
  }

  /// For a poll that found nothing. True if it is to list what it polled for, which few need to.
  [[nodiscard]] bool note_poll(note::Head head, Ticks now) {
    put(note::kLatestPoll, now);
    if (note::Head{get(note::kHead)}.state() == note::State::Polls) [[likely]] {
      return now >= get(note::kNextListing);
    }
    begin();
    put(note::kFirstPoll, sum_ = now);
    put(note::kNextListing, now + kTicksBetweenListings);
    publish(head);
    return false;
  }

  /// Adds to the list of a row of polls. Several polls in a row are listed, to catch all those of a loop.
  void list_polled(const note::Awaited& awaited) {
    if (const std::uint64_t budget = get(note::kListingBudget); budget > 0) {
      put(note::kListingBudget, budget - 1);
    } else {
      put(note::kListingBudget, 2 * note::kMostListed);
      put(note::kNextListing, get(note::kLatestPoll) + kTicksBetweenListings);
    }
    if (awaited.kind() == note::Kind::Finished) return;
    const note::Head head{get(note::kHead)};
    for (std::size_t at = note::kList; at < note::kList + 2 * std::min(head.count(), note::kMostListed);
         at += 2) {
      if (note::Awaited{get(at), get(at + 1)} == awaited) return;
    }
    sum_ = get(note::kCheck) - head.word;
    if (head.count() >= note::kMostListed) return publish({head.word | note::Head::kPollsForMore});
    list(head.count(), awaited);
    publish(head.plus(1));
  }

 private:
  /// About a millisecond on most processors.
  static constexpr Ticks kTicksBetweenListings = 1U << 21U;

  [[nodiscard]] std::uint64_t get(std::size_t at) const {
    return static_cast<std::uint64_t>(waits_->words[at]);
  }
  /// Volatile, so that all stores are made, and in their order.
  void put(std::size_t at, std::uint64_t word) const {
    static_cast<volatile std::int64_t&>(waits_->words[at]) = static_cast<std::int64_t>(word);
  }
  void put(std::size_t at, const note::Awaited& awaited) const {
    put(at, awaited.what);
    put(at + 1, awaited.whom);
  }

  Waits* waits_;
  std::uint64_t sum_ = 0;
};

}  // namespace tracefold::mpi
