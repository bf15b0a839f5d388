#include "compression/loop_finder.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "model/support/flat_map.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kWindowTokens = 8192;
constexpr std::size_t kShortPeriods = 8;
constexpr std::uint64_t kLongestRefeed = 4096;
constexpr std::uint32_t kHashBase = 0x4f6cdd1d;

constexpr std::uint32_t base_to_the(std::size_t exponent) {
  std::uint32_t power = 1;
  for (; exponent > 0; --exponent) power *= kHashBase;
  return power;
}

std::uint64_t hash_with(std::uint64_t hash, std::int64_t value, std::uint64_t count) {
  return mix_hash(mix_hash(hash, count), zigzag(value));
}

/// A long period is guessed from where the latest few items were last seen together. The longer
/// context finds periods in sequences so monotonous that the shorter one recurs within a period.
struct Context {
  std::size_t items;
  std::uint32_t weight;
};
constexpr std::array<Context, 2> kContexts{{{4, base_to_the(4)}, {32, base_to_the(32)}}};

}  // namespace

void LoopFinder::add_run(std::int64_t value, std::uint64_t count) {
  const Token run = Token::of(value, count, false);
  while (!passes_.empty()) {
    if (tokens_[expected_] == run) return advance();
    close_loop();
  }
  if (tokens_.size() >= kWindowTokens) retire_oldest();
  add_item(tokens_.size(), hash_with(0, value, count));
  tokens_.push_back(run);
  find_repeat();
  count_memory();
}

void LoopFinder::count_memory() {
  // A growing vector leaves its small blocks behind, and a pattern is copied on its way to the file.
  constexpr std::size_t kMostLeftBehind = std::size_t{32} * 1024;
  const std::size_t window = tokens_.capacity() * sizeof(Token) + items_.capacity() * sizeof(Item) +
                             last_seen_.capacity() * sizeof(std::uint16_t);
  memory_ = 2 * sizeof(LoopFinder) + window + std::min(window, kMostLeftBehind) +
            3 * (shape_.bytes().size() + values_.bytes().size());
}

void LoopFinder::advance() {
  ++expected_;
  while (expected_ == passes_.back().head + tokens_[passes_.back().head].length()) {
    Pass& pass = passes_.back();
    if (++pass.done == tokens_[pass.head].count && passes_.size() > 1) {
      passes_.pop_back();
    } else {
      expected_ = pass.head + 1;
    }
  }
  descend();
}

void LoopFinder::descend() {
  while (tokens_[expected_].is_loop) passes_.push_back({expected_++, 0});
}

/// The part of the open loop's body that its unfinished pass has covered.
std::vector<LoopFinder::Token> LoopFinder::unfinished_pass() const {
  std::vector<Token> part;
  for (std::size_t level = 0; level < passes_.size(); ++level) {
    const auto [head, done] = passes_[level];
    const auto body = std::span{tokens_}.subspan(head + 1, tokens_[head].length() - 1);
    if (level > 0 && done > 1) part.push_back(Token::of(tokens_[head].value, done, true));
    if (level > 0 && done > 0) part.insert(part.end(), body.begin(), body.end());
    const std::size_t reached = level + 1 < passes_.size() ? passes_[level + 1].head : expected_;
    part.insert(part.end(), body.begin(), body.begin() + static_cast<std::ptrdiff_t>(reached - head - 1));
  }
  return part;
}

void LoopFinder::close_loop() {
  const std::vector<Token> rest = unfinished_pass();
  const auto [head, done] = passes_.front();
  passes_.clear();
  tokens_[head] = Token::of(tokens_[head].value, done, true);
  index_item(head);
  // The loop may complete a repeat of its own, whose prediction the rest must then go through. That
  // takes it run by run, so a long rest forgoes the chance.
  if (runs_in(rest) <= kLongestRefeed && find_repeat()) {
    add_runs(rest);
  } else {
    append_items(rest);
  }
}

std::uint64_t LoopFinder::runs_in(std::span<const Token> tokens) {
  std::uint64_t runs = 0;
  for (; !tokens.empty(); tokens = tokens.subspan(tokens.front().length())) {
    const Token& item = tokens.front();
    runs += item.is_loop ? item.count * runs_in(tokens.subspan(1, item.length() - 1)) : 1;
  }
  return runs;
}

void LoopFinder::add_runs(std::span<const Token> tokens) {
  for (; !tokens.empty(); tokens = tokens.subspan(tokens.front().length())) {
    const Token& item = tokens.front();
    if (!item.is_loop) add_run(item.value, item.count);
    for (std::uint64_t pass = 0; item.is_loop && pass < item.count; ++pass)
      add_runs(tokens.subspan(1, item.length() - 1));
  }
}

void LoopFinder::append_items(std::span<const Token> tokens) {
  std::size_t start = tokens_.size();
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  for (; start < tokens_.size(); start += tokens_[start].length()) index_item(start);
}

void LoopFinder::index_item(std::size_t start) {
  std::uint64_t hash = 0;
  for (const Token& token : std::span{tokens_}.subspan(start, tokens_[start].length()))
    hash = hash_with(hash, token.value, token.count);
  add_item(start, hash);
}

inline void LoopFinder::add_item(std::size_t start, std::uint64_t hash) {
  const std::uint32_t before = items_.empty() ? 0 : items_.back().prefix_hash * kHashBase;
  Item& item = items_.emplace_back();
  item.start = static_cast<std::uint32_t>(start);
  item.prefix_hash = before + static_cast<std::uint32_t>(hash >> 32U);
}

inline bool LoopFinder::find_short_repeat() {
  const std::span<const Item> items = items_;
  const auto hash_before = [items](std::size_t last_few) {
    return items[items.size() - 1 - last_few].prefix_hash;
  };
  std::uint32_t weight = kHashBase;
#pragma GCC unroll 7
  for (std::size_t period = 2; period <= kShortPeriods; ++period) {
    weight *= kHashBase;
    // Comparing hashes spares the branches that random items would make unpredictable.
    const bool may_repeat =
        items.size() <= 2 * period ||
        hash_before(0) - hash_before(period) == (hash_before(period) - hash_before(2 * period)) * weight;
    if (may_repeat && fold_halves(period)) return true;
  }
  return false;
}

bool LoopFinder::find_repeat() {
  if (find_short_repeat()) return true;
  const std::size_t size = items_.size();
  if (size <= kShortPeriods) return false;
  if (last_seen_.size() < std::min(4 * size, kWindowTokens)) {
    last_seen_.assign(std::clamp<std::size_t>(8 * last_seen_.size(), 128, kWindowTokens), 0);
  }
  // Positions wrap at 16 bits, well beyond the window. A stale one is only a wrong guess.
  const auto here = static_cast<std::uint16_t>(retired_items_ + size);
  for (const Context& context : kContexts) {
    if (size <= context.items) return false;
    const std::uint32_t hash =
        items_.back().prefix_hash - items_[size - 1 - context.items].prefix_hash * context.weight;
    std::uint16_t& seen = last_seen_[(mix_hash(0, hash) >> 32U) & (last_seen_.size() - 1)];
    const auto period = static_cast<std::uint16_t>(here - std::exchange(seen, here));
    if (period > kShortPeriods && fold_halves(period)) return true;
  }
  return false;
}

bool LoopFinder::fold_halves(std::size_t period) {
  if (2 * period > items_.size()) return false;
  const std::size_t head = items_[items_.size() - 2 * period].start;
  const auto first = tokens_.begin() + static_cast<std::ptrdiff_t>(head);
  const auto second = tokens_.begin() + static_cast<std::ptrdiff_t>(items_[items_.size() - period].start);
  // Compared from the old end, where a repeat that is not yet complete differs at once.
  if (!std::equal(first, second, second, tokens_.end())) return false;
  const Token loop = Token::of(second - first, 0, true);
  flat_end_ = std::cmp_equal(period, second - first) ? head + 1 + period : 0;
  tokens_.erase(second, tokens_.end());
  tokens_.insert(first, loop);
  items_.resize(items_.size() - 2 * period);
  passes_.push_back({head, 2});
  expected_ = head + 1;
  descend();
  return true;
}

void LoopFinder::retire_oldest() {
  const auto kept = std::ranges::find_if(
      items_, [this](const Item& item) { return tokens_.size() - item.start <= kWindowTokens / 2; });
  const std::size_t cut = kept == items_.end() ? tokens_.size() : kept->start;
  write(std::span{tokens_}.first(cut));
  retired_items_ += static_cast<std::size_t>(kept - items_.begin());
  items_.erase(items_.begin(), kept);
  tokens_.erase(tokens_.begin(), tokens_.begin() + static_cast<std::ptrdiff_t>(cut));
  for (Item& item : items_) item.start -= static_cast<std::uint32_t>(cut);
}

void LoopFinder::write(std::span<const Token> tokens) {
  std::vector<std::size_t> loop_ends;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    shape_.number(token.is_loop ? Pattern::loop_of(token.count) : Pattern::run_of(token.count));
    if (token.is_loop) {
      loop_ends.push_back(at + token.length());
    } else {
      values_.signed_number(token.value);
    }
    for (; !loop_ends.empty() && loop_ends.back() == at + 1; loop_ends.pop_back())
      shape_.number(Pattern::kLoopEnd);
  }
}

Pattern LoopFinder::finish(std::int64_t value, std::uint64_t count, Ending ending) {
  const bool predicted =
      !passes_.empty() && tokens_[expected_].value == value && tokens_[expected_].count >= count;
  if (ending == Ending::Exact || !predicted) add_run(value, count);
  if (ending == Ending::Endless)
    tokens_[passes_.empty() ? items_.back().start : passes_.front().head].count = 1;
  while (ending == Ending::Exact && !passes_.empty()) close_loop();
  write(tokens_);
  return {shape_.take(), values_.take()};
}

}  // namespace tracefold
