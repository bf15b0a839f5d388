#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tracefold {

/// An ordered list of ranks or locations, held as strided runs so that regular ones stay small.
/// Equal lists have equal runs, however they were put together.
class RankList {
 public:
  struct Run {
    std::int64_t first = 0;
    std::int64_t stride = 0;
    std::int64_t count = 0;
    [[nodiscard]] std::int64_t last() const { return first + stride * (count - 1); }
    auto operator<=>(const Run&) const = default;  // NOLINT(modernize-use-nullptr): misfires on <=>
  };

  RankList() = default;
  explicit RankList(std::span<const int> ranks);
  static RankList range(std::int64_t first, std::int64_t count);

  void push_back(std::int64_t rank);
  void append(Run run);

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::int64_t front() const { return runs_.front().first; }
  [[nodiscard]] std::optional<std::int64_t> index_of(std::int64_t rank) const;
  [[nodiscard]] bool contains(std::int64_t rank) const { return index_of(rank).has_value(); }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] std::vector<int> to_vector() const;
  /// For example "0-3,8-14:2".
  [[nodiscard]] std::string to_string() const;

  bool operator==(const RankList&) const = default;
  bool operator<(const RankList& other) const { return runs_ < other.runs_; }

 private:
  std::vector<Run> runs_;
};

}  // namespace tracefold
