// Arithmetic on named values: + - * /, parentheses and numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracefold::reporting {

class Formula {
 public:
  /// Reads `text` from `start` on. A name may hold operators, as "perf::TASK-CLOCK" does: the longest that
  /// fits is taken. Throws an Error with the position in `text`, counted from 1.
  Formula(std::string_view text, std::span<const std::string> names, std::size_t start = 0);

  /// `values` go with the names. Nothing if one that it needs is missing, or if any step divides by zero or
  /// overflows.
  [[nodiscard]] std::optional<double> evaluate(std::span<const std::optional<double>> values) const;

 private:
  class Parser;
  enum class Action : std::uint8_t { Number, Name, Negate, Add, Subtract, Multiply, Divide };
  struct Term {
    Action action;
    double number = 0;
    std::size_t name = 0;
  };

  std::vector<Term> terms_;  ///< Each after its operands.
};

}  // namespace tracefold::reporting
