#include "compression/pattern.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "compression/limits.hpp"

namespace tracefold {
namespace {

std::uint64_t take_checked_number(const std::uint8_t*& at) {
  std::uint64_t value = *at & 0x7fU;
  for (unsigned shift = 7; *at++ >= 0x80; shift += 7) value |= std::uint64_t{*at & 0x7fU} << shift;
  return value;
}

}  // namespace

std::uint64_t check_pattern(const Pattern& pattern) {
  ByteReader values{pattern.values};
  std::array<std::uint64_t, limits::kLoopDepth + 1> repeats;
  repeats.front() = 1;
  std::size_t depth = 0;
  std::uint64_t length = 0;
  bool just_opened = false;
  for (ByteReader shape{pattern.shape}; !shape.at_end();) {
    const std::uint64_t token = shape.number();
    const bool closes = token == Pattern::kLoopEnd;
    if (token == 0 || (closes && (depth == 0 || just_opened)))
      throw Error{"a value stream has a malformed loop"};
    just_opened = !closes && token % 2 == 1;
    if (closes) {
      --depth;
    } else if (just_opened) {
      depth = limits::add(depth, 1, 1, limits::kLoopDepth, "the depth of a value stream's loops");
      repeats[depth] = limits::add_events(0, repeats[depth - 1], token / 2);
    } else {
      values.number();
      length = limits::add_events(length, repeats[depth], token / 2);
    }
  }
  if (depth != 0 || !values.at_end()) throw Error{"a value stream does not end where it should"};
  return length;
}

void tally(const Pattern& pattern, const std::function<void(std::int64_t, std::uint64_t)>& visit) {
  ByteReader values{pattern.values};
  std::vector<std::uint64_t> repeats{1};
  for (ByteReader shape{pattern.shape}; !shape.at_end();) {
    const std::uint64_t token = shape.number();
    if (token == Pattern::kLoopEnd) {
      repeats.pop_back();
    } else if (token % 2 == 1) {
      repeats.push_back(repeats.back() * (token / 2));
    } else {
      visit(values.signed_number(), repeats.back() * (token / 2));
    }
  }
}

Tail tail_of(const Pattern& pattern) {
  struct Open {
    std::uint64_t passes;
    std::uint64_t length;
  };
  std::vector<Open> open{{1, 0}};
  Tail tail;
  for (ByteReader shape{pattern.shape}; !shape.at_end();) {
    if (open.size() == 1) tail = {open.back().length, 1};
    const std::uint64_t token = shape.number();
    if (token % 2 == 0) {
      open.back().length += token / 2;
    } else if (token != Pattern::kLoopEnd) {
      open.push_back({token / 2, 0});
    } else {
      const Open loop = open.back();
      open.pop_back();
      open.back().length += loop.passes * loop.length;
      tail.period = loop.length;
    }
  }
  return tail;
}

std::int64_t factor_out(Pattern& pattern) {
  std::int64_t divisor = 0;
  for (ByteReader values{pattern.values}; !values.at_end() && divisor != 1;) {
    const std::int64_t value = values.signed_number();
    divisor = value == INT64_MIN ? 1 : std::gcd(divisor, value);
  }
  if (divisor <= 1) return 1;
  ByteWriter divided;
  for (ByteReader values{pattern.values}; !values.at_end();)
    divided.signed_number(values.signed_number() / divisor);
  pattern.values = divided.take();
  return divisor;
}

PatternCursor::PatternCursor(const Pattern& pattern)
    : at_{pattern.shape.data(), pattern.values.data()},
      shape_end_{pattern.shape.data() + pattern.shape.size()} {}

/// Most runs are short, have a small value, and lie in a loop that has had its first pass.
void PatternCursor::start_run() {
  if (loops_.empty()) return start_any_run();
  if (Loop& loop = loops_.back(); *at_.shape == Pattern::kLoopEnd) {
    if (loop.passes_left == 1 || loop.pass.count == 0) return start_any_run();
    --loop.passes_left;
    at_ = loop.body;
  }
  const std::uint64_t token = *at_.shape;
  if ((token & 0x81U) != 0 || *at_.values >= 0x80) return start_any_run();
  ++at_.shape;
  value_ = unzigzag(*at_.values++);
  run_end_.count += left_ = run_length_ = token / 2;
  run_end_.sum += token / 2 * static_cast<std::uint64_t>(value_);
}

[[gnu::noinline]] void PatternCursor::start_any_run() {
  while (true) {
    const bool is_over = at_.shape == shape_end_;
    if (is_over && last_outermost_.shape == nullptr) {
      run_end_.count += left_ = run_length_ = kForEver;
      return;
    }
    if (is_over) at_ = last_outermost_;
    if (loops_.empty()) last_outermost_ = at_;
    const std::uint64_t token = take_checked_number(at_.shape);
    const std::uint64_t count = is_over ? kForEver : token / 2;
    if (token % 2 == 0) {
      value_ = unzigzag(take_checked_number(at_.values));
      run_end_.count += left_ = run_length_ = count;
      run_end_.sum += count * static_cast<std::uint64_t>(value_);
      return;
    }
    if (token != Pattern::kLoopEnd) {
      loops_.push_back({at_, count, run_end_, {}});
    } else if (Loop& loop = loops_.back(); --loop.passes_left > 0) {
      if (loop.pass.count == 0)
        loop.pass = {run_end_.count - loop.start.count, run_end_.sum - loop.start.sum};
      at_ = loop.body;
    } else {
      loops_.pop_back();
    }
  }
}

std::uint64_t PatternCursor::repeating(std::uint64_t period) {
  peek();
  for (const Loop& loop : loops_) {
    const std::uint64_t inside = here().count - loop.start.count;
    if (loop.pass.count == 0 || period % loop.pass.count != 0 || inside < period) continue;
    return std::min(loop.passes_left, kForEver / loop.pass.count + 1) * loop.pass.count -
           inside % loop.pass.count;
  }
  return run_length_ - left_ >= period ? left_ : 0;
}

std::int64_t PatternCursor::skip(std::uint64_t count) {
  const std::uint64_t sum_before = here().sum;
  while (count > 0) {
    peek();
    // Whole passes lead to the same place in a later pass.
    Mark jump;
    for (Loop& loop : loops_) {
      loop.start = {loop.start.count + jump.count, loop.start.sum + jump.sum};
      if (loop.pass.count == 0) continue;
      const std::uint64_t passes = std::min((count - jump.count) / loop.pass.count, loop.passes_left - 1);
      loop.passes_left -= passes;
      jump = {jump.count + passes * loop.pass.count, jump.sum + passes * loop.pass.sum};
    }
    run_end_ = {run_end_.count + jump.count, run_end_.sum + jump.sum};
    const std::uint64_t from_run = std::min(count - jump.count, left_);
    left_ -= from_run;
    count -= jump.count + from_run;
  }
  return static_cast<std::int64_t>(here().sum - sum_before);
}

}  // namespace tracefold
