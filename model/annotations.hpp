// What a profile keeps of the program's own counters and parameters.
#pragma once

#include <compare>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "model/call_tree.hpp"
#include "model/operations.hpp"
#include "model/support/bytes.hpp"

namespace tracefold {

struct ReadingTotals {
  std::uint64_t count = 0;
  double sum = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void add(const ReadingTotals& other);
  void put(ByteWriter& out) const;
  static ReadingTotals get(ByteReader& in);
};

struct ParameterTotals {
  std::uint64_t count = 0;
  Nanoseconds time = 0;  ///< From each setting to the next one, or to the end of its region.

  void add(const ParameterTotals& other);
};

/// Those of one thread, with its process's numbers for labels.
class Annotations {
 public:
  struct Place {
    PathId path = 0;
    std::int64_t label = 0;
    auto operator<=>(const Place&) const = default;
  };
  struct Value {
    op::ValueType type = op::ValueType::Signed;
    std::int64_t bits = 0;
    auto operator<=>(const Value&) const = default;
  };
  /// A parameter whose region is still open.
  struct Setting {
    Place place;
    Value value;
    Nanoseconds since = 0;
  };

  /// A step's number would otherwise make a profile grow for ever. Later values count as kOtherValues.
  static constexpr std::size_t kMostValues = 100;
  static constexpr Value kOtherValues{op::ValueType::Text, op::kUnknown};

  /// Takes a Reading or a Parameter as it happens.
  void note(PathId path, const Event& event);
  void end_visit(PathId path, Nanoseconds time) {
    while (!open_.empty() && open_.back().place.path == path) end_setting(open_.size() - 1, time);
  }
  /// Takes one that happened so many times, at times that are not known.
  void count(PathId path, const Event& event, std::uint64_t times);
  /// For a parameter that was counted elsewhere, and whose time runs on.
  void reopen(const Setting& setting) { open_.push_back(setting); }
  /// `paths` translates those of `other`.
  void add(const Annotations& other, std::span<const PathId> paths);

  [[nodiscard]] bool empty() const { return readings_.empty() && parameters_.empty(); }
  [[nodiscard]] const std::map<Place, ReadingTotals>& readings() const { return readings_; }
  [[nodiscard]] const std::map<Place, std::map<Value, ParameterTotals>>& parameters() const {
    return parameters_;
  }
  [[nodiscard]] const std::vector<Setting>& open() const { return open_; }

  void put(ByteWriter& out) const;
  static Annotations get(ByteReader& in, std::size_t paths);

 private:
  ParameterTotals& totals_of(Place place, Value value);
  void end_setting(std::size_t index, Nanoseconds time);

  std::map<Place, ReadingTotals> readings_;
  std::map<Place, std::map<Value, ParameterTotals>> parameters_;
  std::vector<Setting> open_;  ///< The outermost first.
};

constexpr bool is_annotation(EventKind kind) {
  return kind == EventKind::Parameter || kind == EventKind::Reading;
}

/// Of any type but Text.
double value_as_number(op::ValueType type, std::int64_t bits);

}  // namespace tracefold
