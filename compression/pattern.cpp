#include "compression/pattern.hpp"

#include <numeric>

namespace tracefold {

void check_pattern(const Pattern& pattern) {
  ByteReader values{pattern.values};
  std::size_t depth = 0;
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
      ++depth;
    } else {
      values.number();
    }
  }
  if (depth != 0 || !values.at_end()) throw Error{"a value stream does not end where it should"};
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

void PatternCursor::start_run() {
  while (true) {
    if (loops_.empty()) {
      if (at_.shape.at_end()) at_ = last_outermost_;
      last_outermost_ = at_;
    }
    const std::uint64_t token = at_.shape.number();
    if (token % 2 == 0) {
      left_ = token / 2;
      value_ = at_.values.signed_number();
      return;
    }
    if (token != Pattern::kLoopEnd) {
      loops_.push_back({at_, token / 2});
    } else if (--loops_.back().passes_left > 0) {
      at_ = loops_.back().body;
    } else {
      loops_.pop_back();
    }
  }
}

}  // namespace tracefold
