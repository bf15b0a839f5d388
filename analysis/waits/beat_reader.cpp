#include "analysis/waits/beat_reader.hpp"

#include <algorithm>

namespace tracefold::waits {
namespace {

constexpr std::size_t kBeatsOfDigest = 32;
constexpr std::size_t kMostPagesKept = 32;

/// A time within it can only come from another thread's collective. Its order is not known, so all its call
/// paths lose the same part.
void add_time_before(const BeatPage& page, const Beat& beat, Instant since, ShareSum& sum) {
  if (since <= beat.begin) {
    for (const Share& share : page.shares_of(beat)) sum.add(share.path, share.time);
  } else if (since < beat.enter) {
    const double part =
        static_cast<double>(beat.enter - since) / static_cast<double>(beat.enter - beat.begin);
    for (const Share& share : page.shares_of(beat))
      sum.add(share.path, static_cast<Instant>(part * static_cast<double>(share.time)));
  }
}

/// Returns its waiting.
Instant add_beat(const BeatPage& page, const Beat& beat, Instant since, ShareSum& sum) {
  sum.add(beat.spot.path, beat.leave - std::max(beat.released, since));
  add_time_before(page, beat, since, sum);
  return beat.enter >= since ? beat.waited : 0;
}

}  // namespace

BeatReader::BeatReader(Scratch& scratch, Scratch::Place last_page) : scratch_{&scratch} {
  load(pages_.emplace_back(), last_page);
  open_page();
}

void BeatReader::load(Kept& kept, Scratch::Place place) {
  kept.page.load(*scratch_, place);
  kept.digests.clear();
}

/// Starts at the last beat of the first kept page, or of the page before if it has only notices.
void BeatReader::open_page() {
  const BeatPage& page = pages_.front().page;
  for (const Notice& notice : page.notices) {
    notices_.push_back(notice);
    std::ranges::push_heap(notices_, {}, &Notice::beat);
  }
  position_ = page.beats.size();
  step_back();
}

void BeatReader::step_back() {
  if (position_ > 0) {
    --position_;
    return count_waiters();
  }
  const Scratch::Place previous = pages_.front().page.previous;
  if (pages_.size() == 1 && previous.size != 0) {
    load(pages_.front(), previous);
  } else {
    spare_ = std::move(pages_.front());
    pages_.pop_front();
  }
  if (!pages_.empty()) open_page();
}

void BeatReader::count_waiters() {
  waiters_ = 0;
  while (!notices_.empty() && notices_.front().beat == number()) {
    waiters_ += notices_.front().waiters;
    std::ranges::pop_heap(notices_, {}, &Notice::beat);
    notices_.pop_back();
  }
}

BeatReader::Kept* BeatReader::earlier(std::size_t index, const Kept& later) {
  if (index < pages_.size()) return &pages_[index];
  const Scratch::Place place = later.page.previous;
  if (place.size == 0) return nullptr;
  Kept& room = index < kMostPagesKept ? pages_.emplace_back(std::exchange(spare_, {})) : spare_;
  load(room, place);
  return &room;
}

const BeatReader::Digest& BeatReader::digest_of(Kept& kept, std::size_t block) {
  if (block >= kept.digests.size()) kept.digests.resize(block + 1);
  Digest& digest = kept.digests[block];
  if (digest.waited >= 0) return digest;
  digest.waited = 0;
  for (const Beat& beat : std::span{kept.page.beats}.subspan(block * kBeatsOfDigest, kBeatsOfDigest))
    digest.waited += add_beat(kept.page, beat, kBeforeAll, digesting_);
  digesting_.move_to(digest.shares);
  return digest;
}

Instant BeatReader::sum_since(Instant time, ShareSum& sum) {
  Kept* kept = &pages_.front();
  add_time_before(kept->page, beat(), time, sum);
  Instant waited = 0;
  Instant reached = beat().begin;
  for (std::size_t index = 0, left = position_; reached > time;) {
    if (left == 0) {
      kept = earlier(++index, *kept);
      if (kept == nullptr) break;
      left = kept->page.beats.size();
      continue;
    }
    if (left % kBeatsOfDigest == 0 && kept->page.beats[left - kBeatsOfDigest].begin >= time) {
      left -= kBeatsOfDigest;
      const Digest& digest = digest_of(*kept, left / kBeatsOfDigest);
      for (const Share& share : digest.shares) sum.add(share.path, share.time);
      waited += digest.waited;
    } else {
      waited += add_beat(kept->page, kept->page.beats[--left], time, sum);
    }
    reached = kept->page.beats[left].begin;
  }
  return waited;
}

}  // namespace tracefold::waits
