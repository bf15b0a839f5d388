// Most of a .tfold file is described as a series of numbers, apart from how those become bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "format/tfold/allowance.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::tfold {

/// What a number means. The numbers of these are stored in files: append, never reorder.
enum class Slot : std::uint8_t {
  Even,  ///< As likely as any other below its hint.
  Count,
  Flag,
  Name,
  Line,
  Offset,
  Kind,
  Time,
  Series,
  Value,
  Ago,
  Grid,
  Shape,
  Difference,
  Layout,
  Table,
  Pattern,
  Scale,
  Parent,
  Region,
  Site,
  Twin,
  Steps,
  Callee,
  Edges,
  Target,
  Form,
  Groups,
  Minimum,
  Range,
  Mean,
  Bin,
  Holder,
  Total,
};
inline constexpr std::size_t kSlots = static_cast<std::size_t>(Slot::Total) + 1;

struct Number {
  Slot slot = Slot::Count;
  std::uint64_t hint = 0;  ///< Something that the reader knows too, and that helps to predict the value.
  std::uint64_t value = 0;
};

class NumberSink {
 public:
  virtual ~NumberSink() = default;
  virtual void add(Number number) = 0;

  void put(Slot slot, std::uint64_t value, std::uint64_t hint = 0) { add({slot, hint, value}); }
  void put_signed(Slot slot, std::int64_t value, std::uint64_t hint = 0) { put(slot, zigzag(value), hint); }
  void put_flag(bool flag, std::uint64_t hint) { put(Slot::Flag, flag ? 1 : 0, hint); }
  template <class Enumeration>
  void put_choice(Slot slot, Enumeration choice, std::uint64_t hint = 0) {
    put(slot, static_cast<std::uint64_t>(choice), hint);
  }
};

class NumberSource {
 public:
  virtual ~NumberSource() = default;
  virtual std::uint64_t take(Slot slot, std::uint64_t hint) = 0;
  [[nodiscard]] virtual std::uint64_t remaining() const = 0;
  virtual Allowance& allowance() = 0;

  std::uint64_t get(Slot slot, std::uint64_t hint = 0) { return take(slot, hint); }
  std::int64_t get_signed(Slot slot, std::uint64_t hint = 0) { return unzigzag(take(slot, hint)); }
  bool get_flag(std::uint64_t hint) { return get_index(Slot::Flag, 2, "a flag", hint) == 1; }
  /// A number below `limit`; `what` names it in the error.
  std::uint32_t get_index(Slot slot, std::uint64_t limit, const char* what, std::uint64_t hint = 0) {
    return in_range(take(slot, hint), limit, what);
  }
  /// The length of a list whose items each take at least a number.
  std::size_t get_count(Slot slot = Slot::Count, std::uint64_t hint = 0) {
    const std::uint64_t count = take(slot, hint);
    return in_range(count, remaining() + 1, "the length of a list");
  }
  /// Lengthens an empty list, within the allowance.
  template <class Item>
  void resize(std::vector<Item>& list, std::size_t length) {
    allowance().spend(length, sizeof(Item));
    list.resize(length);
  }

  template <class Integer>
  static std::uint32_t in_range(Integer value, std::uint64_t limit, const char* what) {
    if (static_cast<std::uint64_t>(value) >= limit || static_cast<std::uint64_t>(value) > UINT32_MAX)
      throw Error{std::string{what} + " is out of range"};
    return static_cast<std::uint32_t>(value);
  }
};

/// One way to write something, to be compared with others.
class Draft final : public NumberSink {
 public:
  void add(Number number) override { numbers_.push_back(number); }
  void copy_to(NumberSink& sink) const {
    for (const Number& number : numbers_) sink.add(number);
  }
  [[nodiscard]] const std::vector<Number>& numbers() const { return numbers_; }
  /// A guess at its coded size.
  [[nodiscard]] double bits() const;

 private:
  std::vector<Number> numbers_;
};

}  // namespace tracefold::tfold
