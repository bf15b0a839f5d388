#include "analysis/report/formula.hpp"

#include <catch2/catch.hpp>
#include <cmath>

#include "model/support/error.hpp"
#include "support.hpp"

using namespace tracefold;
using Catch::Matchers::Contains;

namespace {

const std::vector<std::string> kFormulaNames{"time",  "perf::TASK", "perf::TASK-CLOCK",
                                             "CLOCK", "zero",       "absent"};
const std::vector<std::optional<double>> kFormulaValues{2, 5, 100, 3, 0, std::nullopt};

std::optional<double> evaluated(std::string_view text) {
  return reporting::Formula{text, kFormulaNames}.evaluate(kFormulaValues);
}

struct MadeUpFormula {
  std::string text;
  std::optional<double> value;
  int binding = 2;  ///< 0 for a sum, 1 for a product.
};

/// With only the parentheses that it needs, and a few more.
MadeUpFormula made_up_formula(test::Random& random, int depth) {
  if (depth == 0 || random.one_in(5)) {
    const std::size_t pick = random.below(random.one_in(20) ? kFormulaNames.size() : 4);
    if (random.one_in(2)) return {kFormulaNames[pick], kFormulaValues[pick]};
    const std::uint64_t quarters = random.below(40);
    return {std::to_string(25 * quarters) + "e-2", static_cast<double>(quarters) / 4};
  }
  const auto operand = [&](int binding) {
    MadeUpFormula inner = made_up_formula(random, depth - 1);
    if (inner.binding < binding || random.one_in(10)) inner.text = "(" + inner.text + ")";
    return inner;
  };
  const char sign = "+-*/~"[random.below(5)];
  const int binding = sign == '~' ? 2 : static_cast<int>(sign == '*' || sign == '/');
  const MadeUpFormula left = sign == '~' ? MadeUpFormula{"", 0} : operand(binding);
  const MadeUpFormula right = operand(std::min(binding + 1, 2));
  // Without a space, "perf::TASK-CLOCK" is one name.
  const char* gap = left.text.ends_with("TASK") || random.one_in(2) ? " " : "";
  MadeUpFormula whole{left.text + gap + (sign == '~' ? '-' : sign) + right.text, std::nullopt, binding};
  if (!left.value || !right.value || (sign == '/' && *right.value == 0)) return whole;
  whole.value = sign == '+'   ? *left.value + *right.value
                : sign == '*' ? *left.value * *right.value
                : sign == '/' ? *left.value / *right.value
                              : *left.value - *right.value;
  return whole;
}

}  // namespace

TEST_CASE("formula: it follows the rules of arithmetic, and takes the longest name") {
  const auto [text, value] = GENERATE(table<std::string, double>({{"1+2*3", 7},
                                                                  {" ( 1 + 2 ) * 3 ", 9},
                                                                  {"8/4/2", 1},
                                                                  {"8-4-2", 2},
                                                                  {"2--time", 4},
                                                                  {".5e1-1", 4},
                                                                  {"perf::TASK-CLOCK-time", 98},
                                                                  {"perf::TASK - CLOCK", 2},
                                                                  {"perf::TASK-time", 3}}));
  CHECK(evaluated(text) == value);
}

TEST_CASE("formula: what cannot be computed has no value, whatever is done with it") {
  CHECK_FALSE(
      evaluated(GENERATE("1/zero", "zero/zero", "1/(1/zero)", "0*(1/0)", "0*absent", "1/(1e300*1e300)")));
}

TEST_CASE("formula: an error names the position and the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>(
      {{"", "at its end, a number, a name or '(' is missing"},
       {"1+*2", "at position 3, a number"},
       {"(1+2", "at its end, a ')' is missing"},
       {"1)", "at position 2, this ')' closes nothing"},
       {"time time", "at position 6, an operator is missing"},
       {"1/times",
        "at position 3, 'times' is neither a number nor a known name; the names are time, perf::TASK,"},
       {"2time", "'2time' is neither"},
       {"1.2.3", "'1.2.3' is neither"},
       {"inf", "'inf' is neither"},
       {"1e999", "out of range"},
       {std::string(100'000, '('), "more than 200 deep"},
       {std::string(100'000, '-'), "more than 200 deep"}}));
  CHECK_THROWS_WITH(evaluated(text), Contains(cause));
}

TEST_CASE(
    "formula: a random one has the value that it was made from, and a damaged one is refused or finite") {
  test::Random random{8};
  std::size_t with_value = 0;
  std::size_t refused = 0;
  for (int round = 0; round < 3000; ++round) {
    auto [text, value, binding] = made_up_formula(random, 5);
    INFO(text);
    REQUIRE((evaluated(text) == value));
    with_value += value ? 1U : 0U;
    text[random.below(text.size())] =
        random.one_in(2) ? "()+-*/ .e1"[random.below(10)] : static_cast<char>(random.any());
    try {
      const double damaged = evaluated(text).value_or(0);
      REQUIRE(std::isfinite(damaged));
    } catch (const Error& error) {
      REQUIRE(std::string_view{error.what()}.starts_with("at "));
      ++refused;
    }
  }
  CHECK(with_value > 2000);
  CHECK(refused > 1000);
}
