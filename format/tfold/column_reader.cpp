#include <algorithm>

#include "compression/ramps.hpp"
#include "compression/row.hpp"
#include "format/tfold/column_codec.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold::tfold {
namespace {

std::size_t bytes_of(const Pattern& pattern) { return pattern.shape.size() + pattern.values.size(); }

/// Adds to each number the one at its position in the column before.
class TrendSource final : public NumberSource {
 public:
  explicit TrendSource(NumberSource& in) : in_{in} {}

  void start_column() { before_ = std::exchange(own_, {}); }
  std::uint64_t take(Slot slot, std::uint64_t /*hint*/) override {
    const std::uint64_t base = own_.size() < before_.size() ? before_[own_.size()] : 0;
    return own_.emplace_back(base +
                             static_cast<std::uint64_t>(in_.get_signed(slot, kTrendHint + own_.size())));
  }
  [[nodiscard]] std::uint64_t remaining() const override { return in_.remaining(); }
  Allowance& allowance() override { return in_.allowance(); }

 private:
  NumberSource& in_;
  std::vector<std::uint64_t> before_;
  std::vector<std::uint64_t> own_;
};

/// Sorts the members by their values in several series, and lists the values of each sort.
class RowSorter {
 public:
  explicit RowSorter(std::size_t members) : chosen(members) {}

  void add(Values series) {
    FlatMap<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> finer;
    first_members_.clear();
    for (std::size_t member = 0; member < chosen.size(); ++member) {
      chosen[member] = finer.find_or_add({chosen[member], zigzag(series[member])}, [&] {
        first_members_.push_back(member);
        return static_cast<std::uint32_t>(finer.size());
      });
    }
    series_.push_back(std::move(series));
  }

  /// Each becomes a column, of about its own size.
  [[nodiscard]] std::vector<Values> rows(Allowance& allowance) const {
    allowance.spend(first_members_.size(), sizeof(Column) + 2 * series_.size() * sizeof(std::int64_t));
    std::vector<Values> rows;
    for (const std::size_t member : first_members_) {
      Values& row = rows.emplace_back();
      for (const Values& series : series_) row.push_back(series[member]);
    }
    return rows;
  }

  std::vector<std::uint32_t> chosen;

 private:
  std::vector<std::size_t> first_members_;
  std::vector<Values> series_;
};

}  // namespace

Column ColumnReader::get_column(NumberSource& in, ColumnKind kind, bool has_references) {
  const std::size_t length = kind.use == ColumnKind::kValues
                                 ? 1
                                 : 1 + in.get_index(Slot::Table, limits::kItems, "a table", kind.hint);
  in.allowance().spend(sizeof(Column));
  Column column{get_series(in, nullptr, length, kind.hint), 1, {}};
  const std::size_t source =
      in.get_index(Slot::Pattern, 2 + (has_references ? patterns_.size() : 0), "a reference", kind.hint);
  if (source == 0) return column;
  column.pattern = source == 1 ? get_pattern(in, kind.use) : patterns_[patterns_.size() + 1 - source];
  in.allowance().spend(bytes_of(column.pattern), source == 1 ? 2 : 1);
  if (source == 1 && has_references) patterns_.push_back(column.pattern);
  if (kind.use != ColumnKind::kBranch) column.scale = in.get_signed(Slot::Scale, kind.hint);
  if (kind.use == ColumnKind::kValues) column.lag = in.get_index(Slot::Count, kLongestLag + 1, "a lag", 3);
  return column;
}

void ColumnReader::assign(Variants<Column>& variants, std::span<const std::uint32_t> chosen) const {
  for (std::size_t i = 0; i < members_.size(); ++i)
    variants.append({members_[i].location, members_[i].location + 1, chosen[i]});
  in_.allowance().spend(variants.runs.size(), sizeof(Variants<Column>::Run));
}

Variants<Column> ColumnReader::get_list(ColumnKind kind, bool is_trend) {
  std::vector<std::uint32_t> chosen;
  for (const std::int64_t variant : get_series(in_, &series_, members_.size(), 0))
    chosen.push_back(NumberSource::in_range(variant, members_.size(), "a variant"));
  Variants<Column> variants;
  TrendSource trend{in_};
  for (std::size_t left = std::size_t{std::ranges::max(chosen)} + 1; left > 0; --left) {
    trend.start_column();
    variants.values.push_back(get_column(is_trend ? trend : in_, kind, !is_trend));
  }
  assign(variants, chosen);
  return variants;
}

Variants<Column> ColumnReader::get_matrix(ColumnKind kind) {
  const std::size_t longest = std::min(kLongestRow, kLargestMatrix / members_.size());
  const std::size_t lead = in_.get_index(Slot::Count, longest, "a row", 1);
  const std::size_t cycle = 1 + in_.get_index(Slot::Count, longest - lead, "a row", 2);
  RowSorter sorter{members_.size()};
  for (std::size_t visit = 0; visit < lead + cycle; ++visit)
    sorter.add(get_series(in_, &series_, members_.size(), kind.hint));
  sorter.add(get_series(in_, &series_, members_.size(), 1));
  Variants<Column> variants;
  for (const Values& values : sorter.rows(in_.allowance())) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(lead);
    variants.values.push_back(column_of({{values.begin(), middle}, {middle, values.end() - 1}, values.back()},
                                        kind.use == ColumnKind::kPeers));
  }
  assign(variants, sorter.chosen);
  return variants;
}

Variants<Column> ColumnReader::get_gaps(ColumnKind kind) {
  const std::size_t length =
      1 + in_.get_index(Slot::Count, std::min(kLongestRow, kLargestMatrix / members_.size()), "a row", 2);
  const Values whole = get_series(in_, nullptr, length, kind.hint);
  RowSorter sorter{members_.size()};
  for (std::size_t visit = 0; visit < length; ++visit)
    sorter.add(get_series(in_, &series_, members_.size(), 0));
  Variants<Column> variants;
  for (const Values& taken : sorter.rows(in_.allowance())) {
    Row row;
    for (std::size_t visit = 0; visit < length; ++visit) {
      if (taken[visit] != 0) row.cycle.push_back(whole[visit]);
    }
    if (row.cycle.empty()) row.cycle.push_back(whole.front());
    variants.values.push_back(column_of(std::move(row), kind.use == ColumnKind::kPeers));
  }
  assign(variants, sorter.chosen);
  return variants;
}

Variants<Column> ColumnReader::get(ColumnKind kind) {
  const std::size_t layouts =
      kind.use == ColumnKind::kBranch ? static_cast<std::size_t>(Layout::Matrix) : kLayouts;
  switch (static_cast<Layout>(in_.get_index(Slot::Layout, layouts, "a layout", kind.hint))) {
    case Layout::Single: return {{get_column(in_, kind, true)}, {}};
    case Layout::List: return get_list(kind, false);
    case Layout::Trend: return get_list(kind, true);
    case Layout::Matrix: return get_matrix(kind);
    default: return get_gaps(kind);
  }
}

}  // namespace tracefold::tfold
