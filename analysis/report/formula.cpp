#include "analysis/report/formula.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "model/support/error.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

constexpr std::size_t kDeepestNesting = 200;

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == ':' ||
         letter == '.' || static_cast<unsigned char>(letter) >= 0x80;
}

}  // namespace

class Formula::Parser {
 public:
  Parser(std::string_view text, std::span<const std::string> names, std::size_t start)
      : text_{text}, names_{names}, at_{start} {}

  std::vector<Term> parse() {
    sum(0);
    if (!rest().empty()) fail(rest().front() == ')' ? "this ')' closes nothing" : "an operator is missing");
    return std::move(terms_);
  }

 private:
  void sum(std::size_t depth) {
    for (product(depth); rest().starts_with('+') || rest().starts_with('-');) {
      const Action action = text_[at_++] == '+' ? Action::Add : Action::Subtract;
      product(depth);
      terms_.push_back({action});
    }
  }

  void product(std::size_t depth) {
    for (operand(depth); rest().starts_with('*') || rest().starts_with('/');) {
      const Action action = text_[at_++] == '*' ? Action::Multiply : Action::Divide;
      operand(depth);
      terms_.push_back({action});
    }
  }

  void operand(std::size_t depth) {
    if (depth > kDeepestNesting) fail("it is nested more than " + std::to_string(kDeepestNesting) + " deep");
    if (take('-')) {
      operand(depth + 1);
      terms_.push_back({Action::Negate});
    } else if (take('(')) {
      sum(depth + 1);
      if (!take(')')) fail(rest().empty() ? "a ')' is missing" : "an operator or ')' is missing");
    } else if (!take_name() && !take_number()) {
      const std::string_view left = rest();
      const std::string word{left.begin(), std::ranges::find_if_not(left, is_in_word)};
      if (word.empty()) fail("a number, a name or '(' is missing");
      fail("'" + word + "' is neither a number nor a known name; the names are " + joined(names_, ", "));
    }
  }

  bool take_name() {
    const std::string* longest = nullptr;
    for (const std::string& name : names_) {
      if (!name.empty() && rest().starts_with(name) && ends_word(name.size()) &&
          (longest == nullptr || name.size() > longest->size()))
        longest = &name;
    }
    if (longest == nullptr) return false;
    terms_.push_back({Action::Name, 0, static_cast<std::size_t>(longest - names_.data())});
    at_ += longest->size();
    return true;
  }

  bool take_number() {
    const std::string_view left = rest();
    // Or else "inf" and "nan" would pass.
    if (left.find_first_of("0123456789.") != 0) return false;
    double number = 0;
    const auto [end, error] = std::from_chars(left.begin(), left.end(), number);
    if (error == std::errc::result_out_of_range) fail("this number is out of range");
    const auto length = static_cast<std::size_t>(end - left.begin());
    if (error != std::errc{} || !ends_word(length)) return false;
    terms_.push_back({Action::Number, number});
    at_ += length;
    return true;
  }

  bool take(char sign) {
    if (!rest().starts_with(sign)) return false;
    ++at_;
    return true;
  }

  bool ends_word(std::size_t length) { return length == rest().size() || !is_in_word(rest()[length]); }

  /// Passes over spaces.
  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_.substr(at_);
  }

  [[noreturn]] void fail(const std::string& cause) {
    const std::string place = rest().empty() ? "at its end" : "at position " + std::to_string(at_ + 1);
    throw Error{printable(place + ", " + cause)};
  }

  std::string_view text_;
  std::span<const std::string> names_;
  std::size_t at_;
  std::vector<Term> terms_;
};

Formula::Formula(std::string_view text, std::span<const std::string> names, std::size_t start)
    : terms_{Parser{text, names, start}.parse()} {}

std::optional<double> Formula::evaluate(std::span<const std::optional<double>> values) const {
  std::vector<double> stack;
  const auto pop = [&stack] {
    const double top = stack.back();
    stack.pop_back();
    return top;
  };
  for (const Term& term : terms_) {
    const double right = term.action > Action::Negate ? pop() : 0;
    if (term.action == Action::Name && !values[term.name]) return std::nullopt;
    if (term.action == Action::Divide && right == 0) return std::nullopt;
    switch (term.action) {
      case Action::Number: stack.push_back(term.number); break;
      case Action::Name: stack.push_back(*values[term.name]); break;
      case Action::Negate: stack.back() = -stack.back(); break;
      case Action::Add: stack.back() += right; break;
      case Action::Subtract: stack.back() -= right; break;
      case Action::Multiply: stack.back() *= right; break;
      case Action::Divide: stack.back() /= right; break;
    }
    if (!std::isfinite(stack.back())) return std::nullopt;
  }
  // Nobody wants to read "-0".
  return stack.back() == 0 ? 0 : stack.back();
}

}  // namespace tracefold::reporting
