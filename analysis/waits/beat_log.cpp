#include "analysis/waits/beat_log.hpp"

#include <cstdlib>

namespace tracefold::waits {
namespace {

constexpr unsigned kStartsSpan = 1;
constexpr unsigned kEndsSpan = 2;
constexpr unsigned kIsHeld = 4;
constexpr unsigned kHasCause = 8;
constexpr unsigned kFlagRange = 16;

std::string scratch_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

Error scratch_failure(const char* doing) {
  const int code = errno;
  return system_failure(std::string{"cannot "} + doing + " a scratch file in " + scratch_folder() +
                            " (TMPDIR names another place)",
                        code);
}

/// Reads what this process has written, so it checks nothing.
class TrustingReader {
 public:
  explicit TrustingReader(ByteSpan bytes) : next_{bytes.data()} {}

  template <class Number = Instant>
  Number take() {
    std::uint64_t value = *next_++;
    if (value < 0x80) return static_cast<Number>(value);
    value &= 0x7fU;
    for (unsigned shift = 7;; shift += 7) {
      const std::uint64_t byte = *next_++;
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) return static_cast<Number>(value);
    }
  }

 private:
  const std::uint8_t* next_;
};

}  // namespace

Scratch::Place Scratch::append(ByteSpan bytes) {
  constexpr std::size_t kLongestTail = std::size_t{2} << 20U;
  if (tail_.size() >= kLongestTail) {
    if (!file_.is_open()) file_ = open_nameless(scratch_folder());
    if (!file_.is_open()) throw scratch_failure("create");
    if (!write_at(file_, tail_, in_file_)) throw scratch_failure("write");
    in_file_ += tail_.size();
    tail_.clear();
  }
  const Place place{in_file_ + tail_.size(), bytes.size()};
  tail_.insert(tail_.end(), bytes.begin(), bytes.end());
  return place;
}

ByteSpan Scratch::read(Place place) {
  if (place.offset >= in_file_) return ByteSpan{tail_}.subspan(place.offset - in_file_, place.size);
  fetched_.resize(place.size);
  if (!read_at(file_, fetched_, place.offset)) throw scratch_failure("read");
  return fetched_;
}

void BeatWriter::add(const Beat& beat, std::span<const Share> shares) {
  constexpr std::size_t kNumbersOfBeat = 11;
  constexpr std::uint64_t kBeatsOfPage = 256;
  constexpr std::size_t kBytesOfPage = 16384;
  const std::size_t room = used_ + (kNumbersOfBeat + 2 * shares.size()) * kMaxVarintBytes;
  if (room > page_.size()) page_.resize(room + room / 2);
  std::uint8_t* out = page_.data() + used_;
  const auto put = [&out](auto number) { out = put_varint(out, static_cast<std::uint64_t>(number)); };
  const bool is_held = beat.released > beat.enter;
  put(shares.size() * kFlagRange + (beat.starts_span ? kStartsSpan : 0U) + (beat.ends_span ? kEndsSpan : 0U) +
      (is_held ? kIsHeld : 0U) + (beat.has_cause() ? kHasCause : 0U));
  put(beat.enter - time_);
  put(beat.leave - beat.enter);
  put(beat.spot.path);
  put(beat.spot.site);
  for (const Share& share : shares) {
    put(share.path);
    put(share.time);
  }
  if (is_held) put(beat.released - beat.enter);
  if (beat.has_cause()) {
    put(beat.kind);
    put(beat.released - beat.enter - beat.waited);
    put(beat.delayer);
    put(zigzag(static_cast<std::int64_t>(beat.delaying_beat - count_)));
    put(beat.enter - beat.in_step);
  }
  used_ = static_cast<std::size_t>(out - page_.data());
  time_ = beat.leave;
  shares_of_page_ += shares.size() + (beat.leave > beat.released ? 1 : 0);
  if (++count_ - first_of_page_ == kBeatsOfPage || used_ >= kBytesOfPage) finish();
}

void BeatWriter::note_waiter(std::uint64_t beat) {
  if (notices_.empty() || notices_.back().beat != beat) notices_.push_back({beat, 0});
  ++notices_.back().waiters;
}

[[gnu::noinline]] Scratch::Place BeatWriter::finish() {
  ByteWriter out;
  out.reserve(used_ + 3 * notices_.size() + 7 * kMaxVarintBytes);
  for (const std::uint64_t number :
       {previous_.offset, previous_.size, first_of_page_, count_ - first_of_page_, std::uint64_t(page_begin_),
        std::uint64_t{notices_.size()}})
    out.number(number);
  for (const Notice& notice : notices_) {
    out.number(count_ - notice.beat);
    out.number(notice.waiters);
  }
  out.number(std::exchange(shares_of_page_, 0));
  out.raw({page_.data(), std::exchange(used_, 0)});
  notices_.clear();
  first_of_page_ = count_;
  page_begin_ = time_;
  return previous_ = scratch_->append(out.bytes());
}

void BeatPage::load(Scratch& scratch, Scratch::Place place) {
  TrustingReader in{scratch.read(place)};
  previous = {in.take<std::uint64_t>(), in.take<std::uint64_t>()};
  first = in.take<std::uint64_t>();
  beats.resize(in.take<std::size_t>());
  Instant time = in.take();
  notices.resize(in.take<std::size_t>());
  for (Notice& notice : notices)
    notice = {first + beats.size() - in.take<std::uint64_t>(), in.take<std::uint32_t>()};
  shares.resize(in.take<std::size_t>());
  Share* share = shares.data();
  Instant waited = 0;
  std::uint64_t number = first;
  for (Beat& beat : beats) {
    const auto head = in.take<std::uint64_t>();
    beat.starts_span = (head & kStartsSpan) != 0;
    beat.ends_span = (head & kEndsSpan) != 0;
    beat.begin = time;
    beat.enter = time + in.take();
    beat.leave = time = beat.enter + in.take();
    beat.spot = {in.take<PathId>(), in.take<SiteId>()};
    beat.first_share = static_cast<std::uint32_t>(share - shares.data());
    beat.shares = static_cast<std::uint32_t>(head / kFlagRange);
    for (std::uint32_t left = beat.shares; left > 0; --left) *share++ = {in.take<PathId>(), in.take()};
    beat.released = beat.enter + ((head & kIsHeld) != 0 ? in.take() : 0);
    if (beat.leave > beat.released) *share++ = {beat.spot.path, beat.leave - beat.released};
    beat.waited_before = waited;
    beat.waited = 0;
    beat.follows = false;
    if ((head & kHasCause) != 0) {
      beat.kind = in.take<WaitKind>();
      beat.waited = beat.released - beat.enter - in.take();
      beat.follows = beat.waited == 0;
      waited += beat.waited;
      beat.delayer = in.take<std::uint32_t>();
      beat.delaying_beat = number + static_cast<std::uint64_t>(unzigzag(in.take<std::uint64_t>()));
      beat.in_step = beat.enter - in.take();
    }
    ++number;
  }
}

}  // namespace tracefold::waits
