#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include "compression/row.hpp"
#include "format/tfold/column_codec.hpp"

namespace tracefold::tfold {
namespace {

using Attempt = ColumnWriter::Attempt;

std::pair<std::uint64_t, std::uint64_t> identity_of(const Pattern& pattern) {
  const XXH128_hash_t shape = XXH3_128bits(pattern.shape.data(), pattern.shape.size());
  const XXH128_hash_t both = XXH3_128bits_withSeed(pattern.values.data(), pattern.values.size(), shape.low64);
  return {both.low64, both.high64 ^ shape.high64};
}

/// Drafts take several times the memory of the patterns, and long ones are not regular anyway.
bool is_worth_a_search(const ColumnChoice& choice) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 19U;
  std::size_t bytes = 0;
  for (const Column& column : choice.columns) bytes += column.pattern.values.size() + 1;
  return choice.columns.size() > 1 && bytes <= kMostBytes;
}

/// `value(variant)` for each member.
template <class Value>
void put_by_member(NumberSink& out, Attempt& attempt, const ColumnChoice& choice, std::uint64_t hint,
                   Value value) {
  Values values;
  std::vector<bool> known;
  for (const std::uint32_t variant : choice.chosen) {
    known.push_back(variant != kNone);
    values.push_back(variant == kNone ? 0 : static_cast<std::int64_t>(value(variant)));
  }
  put_series(out, &attempt.series, values, hint, known);
}

std::optional<std::vector<Row>> rows_of(const ColumnChoice& choice, ColumnKind kind) {
  if (kind.use == ColumnKind::kBranch) return std::nullopt;
  const std::size_t longest = std::min(kLongestRow, kLargestMatrix / choice.chosen.size());
  std::vector<Row> rows;
  for (const Column& column : choice.columns) {
    std::optional<Row> row = row_of(column, kind.use == ColumnKind::kPeers, longest);
    if (!row) return std::nullopt;
    rows.push_back(std::move(*row));
  }
  return rows;
}

/// Gives up once it has more than `most_bits`.
bool put_matrix(Attempt& attempt, const ColumnChoice& choice, const std::vector<Row>& rows, ColumnKind kind,
                double most_bits) {
  std::size_t lead = 0;
  std::size_t cycle = 1;
  for (const Row& row : rows) {
    lead = std::max(lead, row.lead.size());
    cycle = std::lcm(cycle, row.cycle.size());
    if (lead + cycle > kLongestRow || (lead + cycle) * choice.chosen.size() > kLargestMatrix) return false;
  }
  attempt.draft.put(Slot::Count, lead, 1);
  attempt.draft.put(Slot::Count, cycle - 1, 2);
  for (std::size_t visit = 0; visit < lead + cycle; ++visit) {
    put_by_member(attempt.draft, attempt, choice, kind.hint,
                  [&](std::uint32_t row) { return rows[row].at(visit); });
    if (visit >= 4 && std::has_single_bit(visit) && attempt.draft.bits() > most_bits) return false;
  }
  put_by_member(attempt.draft, attempt, choice, 1, [&](std::uint32_t row) {
    return wrapping_sub(rows[row].at(lead + cycle), rows[row].at(lead));
  });
  return true;
}

bool put_gaps(Attempt& attempt, const ColumnChoice& choice, const std::vector<Row>& rows, ColumnKind kind) {
  constexpr std::size_t kLongestCycle = 64;
  constexpr std::size_t kMostRows = 256;
  std::vector<Values> cycles;
  for (const Row& row : rows) {
    if (!row.lead.empty() || row.drift != 0 || rows.size() > kMostRows) return false;
    cycles.push_back(row.cycle);
  }
  const auto alignment = align(cycles, std::min(kLongestCycle, kLargestMatrix / choice.chosen.size()));
  if (!alignment) return false;
  attempt.draft.put(Slot::Count, alignment->whole.size() - 1, 2);
  put_series(attempt.draft, nullptr, alignment->whole, kind.hint);
  for (std::size_t visit = 0; visit < alignment->whole.size(); ++visit)
    put_by_member(attempt.draft, attempt, choice, 0,
                  [&](std::uint32_t row) { return alignment->taken[row][visit] ? 1 : 0; });
  return true;
}

}  // namespace

void ColumnWriter::put_table(NumberSink& out, const Values& table, ColumnKind kind) const {
  constexpr std::size_t kLongestKnown = 64;
  const auto is_gap = [](std::int64_t value, std::int64_t next) { return next != value + 1; };
  const bool counts_up = kind.use == ColumnKind::kBranch && table.size() > 2 &&
                         table.size() <= kLongestKnown && table.front() == 0 &&
                         std::ranges::adjacent_find(table, is_gap) == table.end();
  if (!counts_up) return put_series(out, nullptr, table, kind.hint);
  const auto [entry, is_new] = counting_tables_.try_emplace({table.size(), kind.hint});
  if (is_new) put_series(entry->second, nullptr, table, kind.hint);
  entry->second.copy_to(out);
}

void ColumnWriter::put_column(NumberSink& out, const Column& column, ColumnKind kind,
                              std::vector<const Pattern*>* spelt) const {
  if (kind.use != ColumnKind::kValues) out.put(Slot::Table, column.table.size() - 1, kind.hint);
  put_table(out, column.table, kind);
  if (column.pattern.empty()) return out.put(Slot::Pattern, 0, kind.hint);

  std::size_t ago = 0;
  if (spelt != nullptr) {
    // Of those in this list, the latest few are worth a look.
    const auto recent = std::span{*spelt}.last(std::min<std::size_t>(spelt->size(), 32));
    const auto same =
        std::ranges::find_if(recent, [&](const Pattern* other) { return *other == column.pattern; });
    const auto earlier = patterns_.find(identity_of(column.pattern));
    if (earlier != patterns_.end()) ago = pattern_count_ + spelt->size() - earlier->second;
    if (same != recent.end()) ago = static_cast<std::size_t>(recent.end() - same);
    if (ago == 0) spelt->push_back(&column.pattern);
  }
  out.put(Slot::Pattern, 1 + ago, kind.hint);
  if (ago == 0) put_pattern(out, column.pattern, kind.use);
  if (kind.use != ColumnKind::kBranch) out.put_signed(Slot::Scale, column.scale, kind.hint);
  if (kind.use == ColumnKind::kValues) out.put(Slot::Count, column.lag, 3);
}

void ColumnWriter::put_list(NumberSink& out, Attempt& attempt, const ColumnChoice& choice,
                            ColumnKind kind) const {
  if (choice.columns.size() > 1) put_by_member(out, attempt, choice, 0, std::identity{});
  for (const Column& column : choice.columns) put_column(out, column, kind, &attempt.patterns);
}

void ColumnWriter::put_trend(Attempt& attempt, const ColumnChoice& choice, ColumnKind kind) const {
  put_by_member(attempt.draft, attempt, choice, 0, std::identity{});
  Draft before;
  for (const Column& column : choice.columns) {
    Draft own;
    put_column(own, column, kind, nullptr);
    for (std::size_t i = 0; i < own.numbers().size(); ++i) {
      const Number& number = own.numbers()[i];
      const std::uint64_t base = i < before.numbers().size() ? before.numbers()[i].value : 0;
      attempt.draft.put_signed(number.slot, static_cast<std::int64_t>(number.value - base), kTrendHint + i);
    }
    before = std::move(own);
  }
}

Attempt ColumnWriter::best_attempt(const ColumnChoice& choice, ColumnKind kind) const {
  Attempt best{.bits = 1e300};
  const auto consider = [&](Layout layout, const std::function<bool(Attempt&)>& fill) {
    Attempt attempt{.series = series_};
    attempt.draft.put_choice(Slot::Layout, layout, kind.hint);
    if (!fill(attempt)) return;
    attempt.bits = attempt.draft.bits();
    if (attempt.bits < best.bits) best = std::move(attempt);
  };
  consider(choice.columns.size() == 1 ? Layout::Single : Layout::List, [&](Attempt& attempt) {
    put_list(attempt.draft, attempt, choice, kind);
    return true;
  });
  if (choice.columns.size() == 1) return best;
  consider(Layout::Trend, [&](Attempt& attempt) {
    put_trend(attempt, choice, kind);
    return true;
  });
  if (const auto rows = rows_of(choice, kind)) {
    consider(Layout::Gaps, [&](Attempt& attempt) { return put_gaps(attempt, choice, *rows, kind); });
    consider(Layout::Matrix,
             [&](Attempt& attempt) { return put_matrix(attempt, choice, *rows, kind, best.bits); });
  }
  return best;
}

double ColumnWriter::bits(const ColumnChoice& choice, ColumnKind kind) const {
  return choice.columns.size() == 1 || is_worth_a_search(choice) ? best_attempt(choice, kind).bits : 1e300;
}

void ColumnWriter::remember(std::span<const Pattern* const> spelt) {
  for (const Pattern* pattern : spelt) patterns_[identity_of(*pattern)] = pattern_count_++;
}

void ColumnWriter::put_single(const Column& column, ColumnKind kind) {
  out_.put_choice(Slot::Layout, Layout::Single, kind.hint);
  std::vector<const Pattern*> spelt;
  put_column(out_, column, kind, &spelt);
  remember(spelt);
}

void ColumnWriter::put(const ColumnChoice& choice, ColumnKind kind) {
  if (choice.columns.size() == 1) return put_single(choice.columns.front(), kind);
  Attempt attempt;
  if (is_worth_a_search(choice)) {
    attempt = best_attempt(choice, kind);
    attempt.draft.copy_to(out_);
    series_ = std::move(attempt.series);
  } else {
    out_.put_choice(Slot::Layout, Layout::List, kind.hint);
    std::swap(attempt.series, series_);
    put_list(out_, attempt, choice, kind);
    std::swap(attempt.series, series_);
  }
  remember(attempt.patterns);
}

}  // namespace tracefold::tfold
