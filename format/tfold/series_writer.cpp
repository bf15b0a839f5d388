// Tries the forms that fit a series, and writes the cheapest.
#include <algorithm>
#include <cmath>

#include "compression/value_folder.hpp"
#include "format/tfold/series.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold::tfold {
namespace {

/// No search can win enough back from a series that is this cheap already.
constexpr double kCheapBits = 24;

constexpr std::size_t kAlwaysListed = 2;

void put_each(NumberSink& out, const Values& values, std::uint64_t hint) {
  for (const std::int64_t value : values) out.put_signed(Slot::Value, value, hint);
}

/// How far a search may go: to grids of any kind, to products alone, or nowhere.
enum class Effort : std::uint8_t { None, Products, Grids };

Draft draft_of(const Values& values, std::uint64_t hint, Effort effort);

/// Rows that are alike, and columns that are, with one value for each pair of kinds.
struct Product {
  std::size_t width = 0;
  Classes rows;
  Classes columns;

  /// The lines are told apart by hashes, so the product has to be checked before it is used.
  Product(const Values& values, std::size_t row_length) : width{row_length} {
    Values row_hashes(values.size() / width);
    Values column_hashes(width);
    for (std::size_t row = 0; row < row_hashes.size(); ++row) {
      for (std::size_t column = 0; column < width; ++column) {
        for (std::int64_t* hash : {&row_hashes[row], &column_hashes[column]})
          *hash = static_cast<std::int64_t>(
              mix_hash(static_cast<std::uint64_t>(*hash) + 1, zigzag(values[row * width + column])));
      }
    }
    rows = classes_of(row_hashes);
    columns = classes_of(column_hashes);
  }

  [[nodiscard]] std::size_t cell_of(std::size_t index) const {
    return std::size_t{rows.of[index / width]} * columns.count + columns.of[index % width];
  }
  [[nodiscard]] std::size_t cells() const { return std::size_t{rows.count} * columns.count; }
};

class Search {
 public:
  Search(const Values& values, std::uint64_t hint) : values_{values}, hint_{hint} {}

  void try_simple_forms() {
    if (values_.size() <= kAlwaysListed) {
      put_each(best_, values_, hint_);
      bits_ = 0;
      return;
    }
    if (std::ranges::adjacent_find(values_, std::not_equal_to{}) == values_.end()) {
      best_ = start(SeriesForm::Constant);
      best_.put_signed(Slot::Value, values_.front(), hint_);
      bits_ = 0;
      return;
    }
    Draft runs = start(SeriesForm::Runs);
    put_pattern(runs, fold_values(values_, Ending::Endless), hint_);
    Values differences(values_.size() - 1);
    std::ranges::transform(std::span{values_}.subspan(1), values_, differences.begin(), wrapping_sub);
    Draft steps = start(SeriesForm::Steps);
    steps.put_signed(Slot::Value, values_.front(), hint_);
    put_pattern(steps, fold_values(differences, Ending::Endless), hint_);
    const bool is_irregular = 4 * std::min(runs.numbers().size(), steps.numbers().size()) > values_.size();
    offer(std::move(runs));
    offer(std::move(steps));
    if (!is_irregular) return;
    Draft listed = start(SeriesForm::Listed);
    put_each(listed, values_, hint_);
    offer(std::move(listed));
  }

  void try_products() {
    constexpr std::size_t kWidthsTried = 2;
    std::vector<Product> products;
    for (std::size_t width = 2; bits_ > kCheapBits && 2 * width <= values_.size(); ++width) {
      if (values_.size() % width != 0) continue;
      if (Product product{values_, width}; 3 * product.cells() <= 2 * values_.size())
        products.push_back(std::move(product));
      std::ranges::stable_sort(products, {}, &Product::cells);
      if (products.size() > kWidthsTried) products.pop_back();
    }
    for (const Product& product : products) try_product(product);
  }

  void try_shears() {
    const std::size_t side = side_of(values_.size());
    for (std::size_t shear = 0; side > 2 && bits_ > 2 * kCheapBits && shear < kShears; ++shear) {
      Values stored(values_.size());
      for (std::size_t i = 0; i < stored.size(); ++i) stored[sheared(i, side, shear)] = values_[i];
      Draft draft = start(SeriesForm::Sheared);
      draft.put(Slot::Grid, shear, 1);
      draft_of(stored, hint_, Effort::Products).copy_to(draft);
      offer(std::move(draft));
    }
  }

  void try_history(const SeriesHistory& history, const std::vector<bool>& known) {
    constexpr std::size_t kMostMovesTried = 4;
    if (values_.size() <= 2 || bits_ == 0) return;
    const Classes own = classes_of(values_);
    std::size_t moves_tried = 0;
    for (std::size_t ago = 0; ago < history.size(); ++ago) {
      const SeriesHistory::Entry& earlier = history.ago(ago);
      if (earlier.values.size() != values_.size()) continue;
      if (earlier.classes.count >= own.count) try_relabelling(ago, earlier.classes, known);
      if (earlier.classes.count == own.count && moves_tried < kMostMovesTried &&
          try_moving(ago, earlier.values, own))
        ++moves_tried;
    }
  }

  /// What a grid would explain costs a few numbers for each row at most.
  [[nodiscard]] bool is_noise() const {
    return static_cast<double>(best_.numbers().size()) > 64 + 12 * std::sqrt(values_.size());
  }
  [[nodiscard]] const Draft& best() const { return best_; }
  /// What a reader gets from the best draft.
  [[nodiscard]] const Values& result() const { return relabelled_.empty() ? values_ : relabelled_; }

 private:
  [[nodiscard]] Draft start(SeriesForm form) const {
    Draft draft;
    draft.put_choice(Slot::Series, form, hint_);
    return draft;
  }

  bool offer(Draft draft) {
    const double bits = draft.bits();
    if (bits >= bits_) return false;
    bits_ = bits;
    best_ = std::move(draft);
    relabelled_.clear();
    return true;
  }

  void try_product(const Product& product) {
    Values table(product.cells());
    for (std::size_t i = 0; i < values_.size(); ++i) table[product.cell_of(i)] = values_[i];
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (table[product.cell_of(i)] != values_[i]) return;
    }
    Draft draft = start(SeriesForm::Product);
    draft.put(Slot::Grid, product.width);
    for (const Classes* lines : {&product.rows, &product.columns})
      draft_of({lines->of.begin(), lines->of.end()}, 0, Effort::Products).copy_to(draft);
    draft_of(table, hint_, Effort::None).copy_to(draft);
    offer(std::move(draft));
  }

  void try_relabelling(std::size_t ago, const Classes& classes, const std::vector<bool>& known) {
    if (classes.count > bits_) return;
    std::vector<std::optional<std::int64_t>> labels(classes.count);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (!known.empty() && !known[i]) continue;
      if (std::exchange(labels[classes.of[i]], values_[i]).value_or(values_[i]) != values_[i]) return;
    }
    Draft draft = start(SeriesForm::Relabelled);
    draft.put(Slot::Ago, ago);
    for (const auto& label : labels) draft.put_signed(Slot::Value, label.value_or(values_.front()), hint_);
    if (!offer(std::move(draft))) return;
    for (const std::uint32_t number : classes.of)
      relabelled_.push_back(labels[number].value_or(values_.front()));
  }

  /// False if the two do not even hold the same values, give or take a constant.
  bool try_moving(std::size_t ago, const Values& earlier, const Classes& own) {
    const std::int64_t added = wrapping_sub(std::ranges::min(values_), std::ranges::min(earlier));
    std::uint64_t balance = 0;
    for (std::size_t i = 0; i < earlier.size(); ++i)
      balance += mix_hash(1, zigzag(values_[i])) - mix_hash(1, zigzag(wrapping_add(earlier[i], added)));
    if (balance != 0) return false;

    // The rarest value has the fewest places to have come from.
    std::vector<std::size_t> sizes(own.count);
    for (const std::uint32_t number : own.of) ++sizes[number];
    const auto rarest = static_cast<std::size_t>(
        std::ranges::min_element(own.of, {}, [&sizes](std::uint32_t number) { return sizes[number]; }) -
        own.of.begin());
    const std::size_t length = values_.size();
    for (const std::size_t width : {length, side_of(length)}) {
      std::size_t patience = 8 * length;
      for (std::size_t source = 0; width != 0 && source < length && patience > 0; ++source) {
        if (wrapping_add(earlier[source], added) != values_[rarest]) continue;
        const Move move{width, (source % width + width - rarest % width) % width,
                        (source / width + length / width - rarest / width) % (length / width)};
        std::size_t same = 0;
        while (same < length && wrapping_add(earlier[move.from(same, length)], added) == values_[same])
          ++same;
        patience -= std::min(patience, same);
        if (same == length) offer_move(ago, move, added);
      }
    }
    return true;
  }

  void offer_move(std::size_t ago, Move move, std::int64_t added) {
    const auto shortest = [](std::size_t steps, std::size_t size) {
      return static_cast<std::int64_t>(steps) - static_cast<std::int64_t>(2 * steps > size ? size : 0);
    };
    Draft draft = start(SeriesForm::Moved);
    draft.put(Slot::Ago, ago);
    draft.put(Slot::Grid, move.width == values_.size() ? 0 : 1, 2);
    draft.put_signed(Slot::Grid, shortest(move.right, move.width), 3);
    draft.put_signed(Slot::Grid, shortest(move.down, values_.size() / move.width), 4);
    draft.put_signed(Slot::Grid, added, 5);
    offer(std::move(draft));
  }

  const Values& values_;
  std::uint64_t hint_;
  Draft best_;
  double bits_ = 1e300;
  Values relabelled_;
};

void search(Search& attempt, Effort effort) {
  if (attempt.is_noise()) return;
  if (effort >= Effort::Products) attempt.try_products();
  if (effort >= Effort::Grids) attempt.try_shears();
}

Draft draft_of(const Values& values, std::uint64_t hint, Effort effort) {
  Search attempt{values, hint};
  attempt.try_simple_forms();
  search(attempt, effort);
  return attempt.best();
}

Values filled_in(Values values, const std::vector<bool>& known) {
  const auto first = static_cast<std::size_t>(std::ranges::find(known, true) - known.begin());
  for (std::size_t i = 0; first < known.size() && i < known.size(); ++i) {
    if (!known[i]) values[i] = values[i < first ? first : i - 1];
  }
  return values;
}

}  // namespace

void put_series(NumberSink& out, SeriesHistory* history, const Values& values, std::uint64_t hint,
                const std::vector<bool>& known) {
  if (values.size() <= kAlwaysListed && known.empty()) return put_each(out, values, hint);
  const Values filled = filled_in(values, known);
  Search attempt{filled, hint};
  attempt.try_simple_forms();
  if (history != nullptr) {
    attempt.try_history(*history, known);
    search(attempt, Effort::Grids);
    history->add(attempt.result());
  }
  attempt.best().copy_to(out);
}

}  // namespace tracefold::tfold
