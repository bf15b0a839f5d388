#include "compression/run_folder.hpp"

#include <cstring>

namespace tracefold {
namespace {

constexpr std::size_t kLongestRun = 2 * kMaxVarintBytes;
constexpr std::size_t kFirstBacklog = 128;
/// Enough for the longest period that a LoopFinder can find, if values and counts are small.
constexpr std::size_t kLongestBacklog = 16384;
/// Too many to come twice by chance.
constexpr std::size_t kTellingBytes = 64;

// How a stream is saved; 0 is for zeros alone. The numbers are stored in journals.
constexpr std::uint32_t kRuns = 1;
constexpr std::uint32_t kFolded = 2;
constexpr std::uint32_t kAfterKept = 2;

std::uint64_t checked_count(std::uint64_t count) {
  if (count == 0 || count >= kMostValues) throw Error{"the length of a run is out of range"};
  return count;
}

Pattern read_pattern(PieceReader& in) {
  Pattern pattern{in.bytes(), in.bytes()};
  check_pattern(pattern);
  return pattern;
}

/// Takes runs off the front of a backlog until `rest` bytes or fewer are left. Returns how many are.
template <class Take>
std::size_t take_runs(ByteSpan backlog, std::size_t rest, Take take) {
  ByteReader in{backlog};
  while (in.remaining() > rest) {
    const std::int64_t value = in.signed_number();
    take(value, in.number());
  }
  return in.remaining();
}

bool ends_in_repeat(ByteSpan backlog) {
  return backlog.size() > kTellingBytes &&
         memmem(backlog.data(), backlog.size() - 1, backlog.last(kTellingBytes).data(), kTellingBytes) !=
             nullptr;
}

}  // namespace

std::uint64_t checked_length(const Pattern& pattern) {
  std::array<std::uint64_t, 64> passes;
  passes.front() = 1;
  std::size_t depth = 0;
  std::uint64_t length = 0;
  for (ByteReader shape{pattern.shape}; !shape.at_end();) {
    const std::uint64_t token = shape.number();
    std::uint64_t times = 0;
    if (token == Pattern::kLoopEnd) {
      --depth;
    } else if (__builtin_mul_overflow(passes[depth], token / 2, &times) || times >= kMostValues - length ||
               depth + 1 == passes.size()) {
      throw Error{"a value stream is too long"};
    } else if (token % 2 == 1) {
      passes[++depth] = times;
    } else {
      length += times;
    }
  }
  return length;
}

void RunFolder::add_new(std::int64_t value, std::uint64_t count, std::size_t& memory) {
  if (!finder_ && backlog_used_ + kLongestRun <= backlog_.size()) {
    const std::uint8_t* end = put_varint(put_varint(&backlog_[backlog_used_], zigzag(value)), count);
    backlog_used_ = static_cast<std::size_t>(end - backlog_.data());
    return;
  }
  add_unpredicted(value, count);
  memory -= memory_counted_;
  memory += memory_counted_ = this->memory();
}

void RunFolder::add_unpredicted(std::int64_t value, std::uint64_t count) {
  if (!finder_) review_backlog();
  if (!finder_) {
    std::size_t unchanged = 0;
    add(value, count, unchanged);
  } else if (finder_->has_overflowed()) {
    keep(std::exchange(finder_, nullptr)->finish(value, count, Ending::Exact));
  } else {
    finder_->add_run(value, count);
  }
}

/// Starts a finder, or makes room.
void RunFolder::review_backlog() {
  const ByteSpan runs{backlog_.data(), backlog_used_};
  if (ends_in_repeat(runs)) return start_finder();
  if (backlog_.size() < kLongestBacklog) {
    backlog_.resize(std::clamp(2 * backlog_.size(), kFirstBacklog, kLongestBacklog));
    return;
  }
  ByteWriter shape;
  ByteWriter values;
  const std::size_t rest =
      take_runs(runs, kLongestBacklog / 4 * 3, [&](std::int64_t value, std::uint64_t count) {
        shape.number(Pattern::run_of(count));
        values.signed_number(value);
      });
  keep({shape.take(), values.take()});
  std::memmove(backlog_.data(), runs.last(rest).data(), rest);
  backlog_used_ = rest;
}

void RunFolder::start_finder() {
  finder_ = std::make_unique<LoopFinder>();
  take_runs({backlog_.data(), std::exchange(backlog_used_, 0)}, 0,
            [this](std::int64_t value, std::uint64_t count) { finder_->add_run(value, count); });
  backlog_ = Bytes{};
}

void RunFolder::keep(const Pattern& pattern) {
  if (!kept_) kept_ = std::make_shared<Pattern>();
  kept_->shape.insert(kept_->shape.end(), pattern.shape.begin(), pattern.shape.end());
  kept_->values.insert(kept_->values.end(), pattern.values.begin(), pattern.values.end());
}

std::size_t RunFolder::memory() const {
  // A growing backlog leaves its smaller blocks behind, and a pattern is copied on its way to the file. The
  // first block is within what is counted for a step's finished form.
  return sizeof(RunFolder) + 2 * backlog_.size() - std::min(backlog_.size(), kFirstBacklog) +
         (finder_ ? finder_->memory() : 0) + (kept_ ? 5 * (kept_->shape.size() + kept_->values.size()) : 0);
}

Pattern RunFolder::finish(std::int64_t value, std::uint64_t count, Ending ending) {
  if (!finder_) start_finder();
  Pattern rest = std::exchange(finder_, nullptr)->finish(value, count, ending);
  if (!kept_) return rest;
  keep(rest);
  return std::move(*kept_);
}

std::size_t RunFolder::save(PieceQueue& out, std::span<const Run> last, Ending ending) const {
  out.number((finder_ ? kFolded : kRuns) + (kept_ ? kAfterKept : 0));
  if (kept_) {
    out.growing_bytes({kept_, &kept_->shape});
    out.growing_bytes({kept_, &kept_->values});
  }
  if (finder_) {
    LoopFinder finder = *finder_;
    for (const Run& run : last.first(last.size() - 1)) finder.add_run(run.value, run.count);
    const Pattern rest = finder.finish(last.back().value, last.back().count, ending);
    out.bytes(rest.shape);
    out.bytes(rest.values);
  } else {
    out.bytes({backlog_.data(), backlog_used_});
    out.number(last.size());
    for (const Run& run : last) {
      out.signed_number(run.value);
      out.number(run.count);
    }
  }
  return memory_counted_;
}

Pattern RunFolder::read(PieceReader& in, Ending ending) {
  const std::uint32_t form = in.index(kFolded + kAfterKept + 1, "a stream's form");
  if (form == 0) return {};
  RunFolder runs;
  if (form > kAfterKept) runs.kept_ = std::make_shared<Pattern>(read_pattern(in));
  if (form == kFolded) return read_pattern(in);
  if (form == kFolded + kAfterKept) {
    runs.keep(read_pattern(in));
    return std::move(*runs.kept_);
  }
  runs.finder_ = std::make_unique<LoopFinder>();
  take_runs(in.bytes(), 0, [&runs](std::int64_t value, std::uint64_t count) {
    runs.finder_->add_run(value, checked_count(count));
  });
  for (std::uint64_t left = checked_count(in.number());; --left) {
    const Run run{in.signed_number(), checked_count(in.number())};
    if (left == 1) return runs.finish(run.value, run.count, ending);
    runs.finder_->add_run(run.value, run.count);
  }
}

}  // namespace tracefold
