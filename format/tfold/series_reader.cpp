#include <algorithm>

#include "format/tfold/series.hpp"

namespace tracefold::tfold {
namespace {

class SeriesReader {
 public:
  SeriesReader(NumberSource& in, const SeriesHistory* history) : in_{in}, history_{history} {}

  Values get(std::size_t length, std::uint64_t hint, unsigned depth) {
    NumberSource::in_range(length, limits::kItems, "the length of a series");
    NumberSource::in_range(depth, limits::kSeriesDepth, "the depth of a series");
    Values values;
    in_.resize(values, length);
    const auto form =
        length <= 2 ? SeriesForm::Listed
                    : static_cast<SeriesForm>(in_.get_index(Slot::Series, kSeriesForms, "a form", hint));
    switch (form) {
      case SeriesForm::Constant: std::ranges::fill(values, in_.get_signed(Slot::Value, hint)); break;
      case SeriesForm::Runs: fill_from_pattern(values, hint); break;
      case SeriesForm::Steps: get_steps(values, hint); break;
      case SeriesForm::Listed:
        std::ranges::generate(values, [&] { return in_.get_signed(Slot::Value, hint); });
        break;
      case SeriesForm::Product: get_product(values, hint, depth); break;
      case SeriesForm::Sheared: get_sheared(values, hint, depth); break;
      case SeriesForm::Relabelled: get_relabelled(values, hint); break;
      case SeriesForm::Moved: get_moved(values); break;
    }
    return values;
  }

 private:
  void fill_from_pattern(std::span<std::int64_t> values, std::uint64_t hint) {
    const Pattern pattern = get_pattern(in_, hint);
    PatternCursor cursor{pattern};
    std::ranges::generate(values, [&cursor] { return cursor.next(); });
  }

  void get_steps(Values& values, std::uint64_t hint) {
    values.front() = in_.get_signed(Slot::Value, hint);
    fill_from_pattern(std::span{values}.subspan(1), hint);
    for (std::size_t i = 1; i < values.size(); ++i) values[i] = wrapping_add(values[i], values[i - 1]);
  }

  static std::size_t class_count(const Values& classes) {
    for (const std::int64_t number : classes) NumberSource::in_range(number, classes.size(), "a class");
    return static_cast<std::size_t>(std::ranges::max(classes)) + 1;
  }

  void get_product(Values& values, std::uint64_t hint, unsigned depth) {
    const std::size_t width = in_.get_index(Slot::Grid, values.size(), "a grid");
    if (width == 0 || values.size() % width != 0) throw Error{"a grid is out of range"};
    const Values rows = get(values.size() / width, 0, depth + 1);
    const Values columns = get(width, 0, depth + 1);
    const std::size_t table_width = class_count(columns);
    const Values table = get(class_count(rows) * table_width, hint, depth + 1);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = table[static_cast<std::size_t>(rows[i / width]) * table_width +
                        static_cast<std::size_t>(columns[i % width])];
  }

  static std::size_t checked_side(const Values& values) {
    if (side_of(values.size()) == 0) throw Error{"a grid is not square"};
    return side_of(values.size());
  }

  void get_sheared(Values& values, std::uint64_t hint, unsigned depth) {
    const std::size_t shear = in_.get_index(Slot::Grid, kShears, "a shear", 1);
    const std::size_t side = checked_side(values);
    const Values stored = get(values.size(), hint, depth + 1);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = stored[sheared(i, side, shear)];
  }

  const SeriesHistory::Entry& get_earlier(std::size_t length) {
    const std::size_t ago =
        in_.get_index(Slot::Ago, history_ == nullptr ? 0 : history_->size(), "a reference");
    if (history_ == nullptr || history_->ago(ago).values.size() != length)
      throw Error{"a reference is out of range"};
    return history_->ago(ago);
  }

  void get_relabelled(Values& values, std::uint64_t hint) {
    const Classes& classes = get_earlier(values.size()).classes;
    Values labels(classes.count);
    std::ranges::generate(labels, [&] { return in_.get_signed(Slot::Value, hint); });
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = labels[classes.of[i]];
  }

  void get_moved(Values& values) {
    const Values& earlier = get_earlier(values.size()).values;
    const auto wrapped = [this](std::size_t size, std::uint64_t hint) {
      const auto signed_size = static_cast<std::int64_t>(size);
      return static_cast<std::size_t>((in_.get_signed(Slot::Grid, hint) % signed_size + signed_size) %
                                      signed_size);
    };
    Move move{in_.get(Slot::Grid, 2) == 0 ? values.size() : checked_side(values)};
    move.right = wrapped(move.width, 3);
    move.down = wrapped(values.size() / move.width, 4);
    const std::int64_t added = in_.get_signed(Slot::Grid, 5);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = wrapping_add(earlier[move.from(i, values.size())], added);
  }

  NumberSource& in_;
  const SeriesHistory* history_;
};

}  // namespace

Values get_series(NumberSource& in, SeriesHistory* history, std::size_t length, std::uint64_t hint) {
  Values values = SeriesReader{in, history}.get(length, hint, 0);
  if (history != nullptr) history->add(values);
  return values;
}

}  // namespace tracefold::tfold
