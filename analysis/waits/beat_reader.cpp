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

/// The shares of the beats from `first` up to `end`.
std::span<const Share> shares_between(const BeatPage& page, std::size_t first, std::size_t end) {
  const std::size_t last = end < page.beats.size() ? page.beats[end].first_share : page.shares.size();
  return std::span{page.shares}.first(last).subspan(page.beats[first].first_share);
}

}  // namespace

BeatReader::BeatReader(Scratch& scratch, Scratch::Place last_page, std::size_t paths)
    : scratch_{&scratch}, paths_{paths} {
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
  page_ = &page;
  position_ = page.beats.size();
  step_back();
}

void BeatReader::step_back() {
  if (position_ > 0) {
    beat_ = &page_->beats[--position_];
    return count_waiters();
  }
  turn_page();
}

[[gnu::noinline]] void BeatReader::turn_page() {
  beat_ = nullptr;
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

std::span<const Share> BeatReader::digest_of(Kept& kept, std::size_t block) {
  if (block >= kept.digests.size()) kept.digests.resize(block + 1);
  std::vector<Share>& digest = kept.digests[block];
  if (!digest.empty()) return digest;
  digesting_.add_all(shares_between(kept.page, block * kBeatsOfDigest, (block + 1) * kBeatsOfDigest), paths_);
  digesting_.move_to(digest);
  return digest;
}

/// Adds the beats of that page from `end` back as long as they begin at `time` or later. Returns the first.
std::size_t BeatReader::add_whole_beats(Kept& kept, std::size_t end, Instant time, ShareSum& sum) {
  const std::vector<Beat>& beats = kept.page.beats;
  const auto is_whole = [&](std::size_t index) { return beats[index].begin >= time; };
  while (end > 0 && is_whole(end - 1)) {
    const std::size_t block = (end - 1) / kBeatsOfDigest;
    std::size_t first = block * kBeatsOfDigest;
    if (!is_whole(first)) {
      for (first = end - 1; is_whole(first - 1);) --first;
    }
    sum.add_all(
        end - first == kBeatsOfDigest ? digest_of(kept, block) : shares_between(kept.page, first, end),
        paths_);
    end = first;
  }
  return end;
}

Instant BeatReader::sum_since(Instant time, ShareSum& sum) {
  Kept* kept = &pages_.front();
  add_time_before(kept->page, beat(), time, sum);
  if (beat().begin <= time) return 0;
  Instant waited = 0;
  for (std::size_t index = 0, end = position_; kept != nullptr;) {
    const std::vector<Beat>& beats = kept->page.beats;
    const std::size_t first = add_whole_beats(*kept, end, time, sum);
    if (first < end)
      waited += beats[end - 1].waited_before + beats[end - 1].waited - beats[first].waited_before;
    if (first > 0) {
      const Beat& cut = beats[first - 1];
      sum.add(cut.spot.path, cut.leave - std::max(cut.released, time));
      add_time_before(kept->page, cut, time, sum);
      return waited + (cut.enter >= time && cut.leave > time ? cut.waited : 0);
    }
    if (end > 0 && beats.front().begin <= time) break;
    kept = earlier(++index, *kept);
    if (kept != nullptr) end = kept->page.beats.size();
  }
  return waited;
}

}  // namespace tracefold::waits
