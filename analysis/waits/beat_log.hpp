// Each thread's calls with their waits, kept on disk for the way back from the end of the run.
#pragma once

#include <span>
#include <vector>

#include "analysis/waits/wait.hpp"
#include "format/file.hpp"

namespace tracefold::waits {

/// A call and the time before it. Its times are corrected.
struct Beat {
  Instant begin = 0;  ///< When the call before it was left.
  Instant enter = 0;
  Instant released = 0;  ///< When its waiting ended.
  Instant leave = 0;
  Spot spot;
  std::uint32_t first_share = 0;
  std::uint32_t shares = 0;
  Instant waited_before = 0;  ///< By the earlier beats of its page.
  bool starts_span = false;
  bool ends_span = false;
  bool follows = false;  ///< The delayer has set this thread to work.

  WaitKind kind = WaitKind::LateSender;
  std::uint32_t delayer = 0;  ///< A location.
  Instant waited = 0;         ///< Without what the recorder caused.
  std::uint64_t delaying_beat = 0;
  Instant in_step = 0;  ///< When this thread and the delayer last were.

  /// The fields from `kind` on count only if it has.
  [[nodiscard]] bool has_cause() const { return waited > 0 || follows; }
};

/// A file without a name in TMPDIR, which is only made once a few megabytes have gathered.
class Scratch {
 public:
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  Place append(ByteSpan bytes);
  /// Valid until the next call.
  ByteSpan read(Place place);

 private:
  Descriptor file_;
  std::uint64_t in_file_ = 0;
  Bytes tail_;
  Bytes fetched_;
};

/// So many threads have waited for that beat.
struct Notice {
  std::uint64_t beat = 0;
  std::uint32_t waiters = 0;
};

class BeatWriter {
 public:
  explicit BeatWriter(Scratch& scratch) : scratch_{&scratch} {}

  void add(const Beat& beat, std::span<const Share> shares);
  /// The beat may also be the next one.
  void note_waiter(std::uint64_t beat);
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Returns where the last page is. Each page leads to the one before it.
  Scratch::Place finish();

 private:
  Scratch* scratch_;
  Scratch::Place previous_;
  std::uint64_t count_ = 0;
  std::uint64_t first_of_page_ = 0;
  Instant page_begin_ = 0;
  Instant time_ = 0;
  Bytes page_;
  std::size_t used_ = 0;
  std::size_t shares_of_page_ = 0;
  std::vector<Notice> notices_;
};

struct BeatPage {
  Scratch::Place previous;
  std::uint64_t first = 0;
  std::vector<Beat> beats;
  std::vector<Share> shares;  ///< Those of each beat, then what its call took after its waiting.
  std::vector<Notice> notices;

  void load(Scratch& scratch, Scratch::Place place);
  [[nodiscard]] std::span<const Share> shares_of(const Beat& beat) const {
    return {shares.data() + beat.first_share, beat.shares};
  }
};

}  // namespace tracefold::waits
