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

void RunFolder::add(std::int64_t value, std::uint64_t count, std::size_t& memory) {
  if (finder_) {
    if (finder_->add_if_predicted(value, count)) return;
  } else if (backlog_used_ + kLongestRun <= backlog_.size()) {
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
    backlog_.resize(std::clamp(4 * backlog_.size(), kFirstBacklog, kLongestBacklog));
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
  kept_.shape.insert(kept_.shape.end(), pattern.shape.begin(), pattern.shape.end());
  kept_.values.insert(kept_.values.end(), pattern.values.begin(), pattern.values.end());
}

std::size_t RunFolder::memory() const {
  // A growing backlog leaves its smaller blocks behind, and a pattern is copied on its way to the file.
  return 2 * sizeof(RunFolder) + backlog_.size() / 4 * 7 + (finder_ ? finder_->memory() : 0) +
         5 * (kept_.shape.size() + kept_.values.size());
}

Pattern RunFolder::finish(std::int64_t value, std::uint64_t count, Ending ending) {
  if (!finder_) start_finder();
  keep(std::exchange(finder_, nullptr)->finish(value, count, ending));
  return std::move(kept_);
}

std::size_t RunFolder::save(PieceQueue& out, std::int64_t value, std::uint64_t count, Ending ending) {
  out.bytes(std::move(kept_.shape));
  out.bytes(std::move(kept_.values));
  out.number(finder_ ? 1 : 0);
  if (finder_) {
    Pattern rest = finder_->finish(value, count, ending);
    out.bytes(std::move(rest.shape));
    out.bytes(std::move(rest.values));
  } else {
    backlog_.resize(backlog_used_);
    out.bytes(std::move(backlog_));
    out.signed_number(value);
    out.number(count);
  }
  return memory_counted_;
}

Pattern RunFolder::read(PieceReader& in, Ending ending) {
  RunFolder runs;
  runs.kept_ = {in.bytes(), in.bytes()};
  if (in.number() != 0) {
    runs.keep({in.bytes(), in.bytes()});
    return std::move(runs.kept_);
  }
  runs.backlog_ = in.bytes();
  runs.backlog_used_ = runs.backlog_.size();
  const std::int64_t value = in.signed_number();
  return runs.finish(value, in.number(), ending);
}

}  // namespace tracefold
