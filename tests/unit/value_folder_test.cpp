#include "compression/value_folder.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <map>
#include <numeric>

#include "support.hpp"

using namespace tracefold;
using namespace tracefold::test;

namespace {

using Values = std::vector<std::int64_t>;

Pattern folded(const Values& values, Ending ending) {
  Pattern pattern = fold_values(values, ending);
  check_pattern(pattern);
  return pattern;
}

Values expanded(const Pattern& pattern, std::size_t count) {
  PatternCursor cursor{pattern};
  Values values(count);
  std::ranges::generate(values, [&cursor] { return cursor.next(); });
  return values;
}

Values repeated(const Values& body, std::int64_t passes) {
  Values values;
  for (; passes > 0; --passes) values.insert(values.end(), body.begin(), body.end());
  return values;
}

Values nested(Random& random, int depth, std::int64_t alphabet) {
  if (depth == 0 || random.one_in(5)) return {random.between(-1, alphabet)};
  Values values;
  for (std::int64_t parts = random.between(1, 3); parts > 0; --parts) {
    const Values body = nested(random, depth - 1, alphabet);
    const Values part = repeated(body, random.between(1, 5));
    values.insert(values.end(), part.begin(), part.end());
  }
  return values;
}

std::size_t size_of(const Pattern& pattern) { return pattern.shape.size() + pattern.values.size(); }

}  // namespace

TEST_CASE("any sequence expands to itself, and tallies without expansion") {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    Values values = nested(random, 5, random.between(0, 6));
    for (std::int64_t flaws = random.between(-3, 3); flaws > 0; --flaws)
      values[random.below(values.size())] = random.any();
    values.resize(values.size() - random.below(values.size()) / 2);
    const Pattern exact = folded(values, Ending::Exact);
    REQUIRE((expanded(exact, values.size()) == values));
    REQUIRE((expanded(folded(values, Ending::Endless), values.size()) == values));

    std::map<std::int64_t, std::uint64_t> difference;
    for (const std::int64_t value : values) ++difference[value];
    tally(exact, [&](std::int64_t value, std::uint64_t times) { difference[value] -= times; });
    REQUIRE(std::ranges::all_of(difference, [&](const auto& entry) {
      return entry.second == 0 || (exact.empty() && entry.first == 0);
    }));
  }
}

TEST_CASE("a cursor skips to the right value, and promises only repeats that come") {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Pattern pattern =
        folded(nested(random, 5, random.between(0, 3)), seed % 2 == 0 ? Ending::Exact : Ending::Endless);
    const Values values = expanded(pattern, 4000);
    PatternCursor cursor{pattern};
    for (auto at = values.begin(); values.end() - at > 1000; ++at) {
      const std::int64_t count = random.between(0, std::int64_t{1} << random.below(10));
      REQUIRE(cursor.skip(static_cast<std::uint64_t>(count)) ==
              std::accumulate(at, at + count, std::int64_t{0}));
      at += count;
      const std::int64_t period = random.between(1, 12);
      const auto promised = static_cast<std::int64_t>(
          std::min<std::uint64_t>(cursor.repeating(static_cast<std::uint64_t>(period)), 400));
      REQUIRE(
          (promised == 0 || (at - values.begin() >= period && std::equal(at, at + promised, at - period))));
      REQUIRE(cursor.next() == *at);
    }
  }
}

TEST_CASE("a periodic sequence stops growing") {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    Random random{seed};
    const Values period = nested(random, 4, random.between(0, 6));
    const std::size_t short_run = size_of(folded(repeated(period, 24), Ending::Exact));
    REQUIRE(size_of(folded(repeated(period, 24 + 240), Ending::Exact)) <= short_run + 4);
  }
}

TEST_CASE("a long period without inner repeats is found") {
  const std::int64_t alphabet = GENERATE(1, 3, 1000);
  Random random{4};
  Values period(2000);
  std::ranges::generate(period, [&] { return random.between(0, alphabet); });
  CHECK(size_of(folded(repeated(period, 100), Ending::Exact)) < 4 * size_of(folded(period, Ending::Exact)));
}

TEST_CASE("work at every 20th and every 100th step folds as nested loops") {
  Values steps;
  for (int step = 1; step <= 100000; ++step) steps.push_back(step % 100 == 0 ? 2 : (step % 20 == 0 ? 1 : 0));
  // 1000 x { 4 x { 19 x 0, 1 }, 19 x 0, 2 }
  ByteWriter shape;
  for (const unsigned token : {2001U, 9U, 38U, 2U, 1U, 38U, 2U, 1U}) shape.number(token);
  CHECK(folded(steps, Ending::Exact) == Pattern{shape.take(), {0, 2, 0, 4}});
}

TEST_CASE("random values beyond the window are all kept") {
  Random random{5};
  Values values(200000);
  std::ranges::generate(values, [&random] { return random.between(0, 3); });
  const Pattern pattern = folded(values, Ending::Exact);
  CHECK((expanded(pattern, values.size()) == values));
  CHECK(size_of(pattern) < 2 * values.size());
}

TEST_CASE("a sequence folds again after a random stretch, and that stretch takes little memory") {
  Random random{7};
  Values values = repeated({1, 2, 2}, 1000);
  for (int i = 0; i < 50'000; ++i) values.push_back(random.between(0, 3));
  ValueFolder folder;
  std::size_t memory = 0;
  for (const std::int64_t value : Values{values.begin() + 3000, values.begin() + 8000})
    folder.add(value, memory);
  CHECK(memory < 20'000);

  const std::size_t before = size_of(folded(values, Ending::Exact));
  const Values loop = repeated({4, 5, 5, 6}, 500'000);
  values.insert(values.end(), loop.begin(), loop.end());
  const Pattern pattern = folded(values, Ending::Exact);
  CHECK((expanded(pattern, values.size()) == values));
  CHECK(size_of(pattern) < before + before / 20);
}

TEST_CASE("an endless pattern does not depend on the length") {
  Values longer = repeated({5, 5, 7}, 90);
  longer.push_back(5);
  CHECK(folded(repeated({5, 5, 7}, 10), Ending::Endless) == folded(longer, Ending::Endless));
}

TEST_CASE("a common factor comes out of a pattern") {
  Pattern pattern = folded({24, -48, 0, 72}, Ending::Exact);
  CHECK(factor_out(pattern) == 24);
  CHECK(expanded(pattern, 4) == Values{1, -2, 0, 3});
}

TEST_CASE("malformed patterns are refused") {
  const Pattern pattern = GENERATE(Pattern{{5, 1}, {}}, Pattern{{1}, {}}, Pattern{{5, 2}, {0}},
                                   Pattern{{0}, {0}}, Pattern{{2}, {}}, Pattern{{2}, {0, 0}});
  CHECK_THROWS_AS(check_pattern(pattern), Error);
}
