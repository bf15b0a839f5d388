#pragma once

#include <deque>

#include "analysis/waits/beat_log.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// Steps backwards through one thread's beats, and looks further back from there.
class BeatReader {
 public:
  /// The thread's call paths have numbers below `paths`.
  BeatReader(Scratch& scratch, Scratch::Place last_page, std::size_t paths);
  BeatReader(BeatReader&&) = default;

  [[nodiscard]] bool is_through() const { return beat_ == nullptr; }
  [[nodiscard]] const Beat& beat() const { return *beat_; }
  [[nodiscard]] std::uint64_t number() const { return page_->first + position_; }
  [[nodiscard]] std::span<const Share> shares() const { return page_->shares_of(*beat_); }
  [[nodiscard]] Instant page_begin() const { return page_->beats.front().begin; }
  /// How many threads have waited for this beat.
  [[nodiscard]] std::uint32_t waiters() const { return waiters_; }
  void step_back();

  /// Adds up where the time went from then until this beat's call was entered. Returns the time that went to
  /// waiting, which is not in `sum`.
  Instant sum_since(Instant time, ShareSum& sum);

 private:
  struct Kept {
    BeatPage page;
    /// Sums over neighbouring beats, so that a rank with many partners need not add them up for each.
    std::vector<std::vector<Share>> digests;
  };

  void load(Kept& kept, Scratch::Place place);
  Kept* earlier(std::size_t index, const Kept& later);
  void turn_page();
  void open_page();
  void count_waiters();
  std::span<const Share> digest_of(Kept& kept, std::size_t block);
  std::size_t add_whole_beats(Kept& kept, std::size_t end, Instant time, ShareSum& sum);

  Scratch* scratch_;
  std::size_t paths_;
  std::deque<Kept> pages_;  ///< The current one, then earlier ones.
  Kept spare_;
  const BeatPage* page_ = nullptr;
  const Beat* beat_ = nullptr;
  std::size_t position_ = 0;
  std::vector<Notice> notices_;  ///< A heap.
  std::uint32_t waiters_ = 0;
  ShareSum digesting_;
};

}  // namespace tracefold::waits
