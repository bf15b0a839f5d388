#pragma once

#include <deque>

#include "analysis/waits/beat_log.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::waits {

/// Steps backwards through one thread's beats, and looks further back from there.
class BeatReader {
 public:
  BeatReader(Scratch& scratch, Scratch::Place last_page);

  [[nodiscard]] bool is_through() const { return pages_.empty(); }
  [[nodiscard]] const Beat& beat() const { return pages_.front().page.beats[position_]; }
  [[nodiscard]] std::uint64_t number() const { return pages_.front().page.first + position_; }
  [[nodiscard]] std::span<const Share> shares() const { return pages_.front().page.shares_of(beat()); }
  [[nodiscard]] Instant page_begin() const { return pages_.front().page.beats.front().begin; }
  /// How many threads have waited for this beat.
  [[nodiscard]] std::uint32_t waiters() const { return waiters_; }
  void step_back();

  /// Adds up where the time went from then until this beat's call was entered. Returns the time that went to
  /// waiting, which is not in `sum`.
  Instant sum_since(Instant time, ShareSum& sum);

 private:
  /// The sum over some neighbouring beats, so that a rank with many partners need not add them up for each.
  struct Digest {
    std::vector<Share> shares;
    Instant waited = -1;
  };
  struct Kept {
    BeatPage page;
    std::vector<Digest> digests;
  };

  void load(Kept& kept, Scratch::Place place);
  Kept* earlier(std::size_t index, const Kept& later);
  void open_page();
  void count_waiters();
  const Digest& digest_of(Kept& kept, std::size_t block);

  Scratch* scratch_;
  std::deque<Kept> pages_;  ///< The current one, then earlier ones.
  Kept spare_;
  std::size_t position_ = 0;
  std::vector<Notice> notices_;  ///< A heap.
  std::uint32_t waiters_ = 0;
  ShareSum digesting_;
};

}  // namespace tracefold::waits
