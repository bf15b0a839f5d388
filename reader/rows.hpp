// How the library makes rows: a block at a time.
#pragma once

#include <forward_list>
#include <functional>

#include "model/definitions.hpp"
#include "tracefold/reader.hpp"

namespace tracefold::reading {

namespace wire = reader::wire;

/// Names and texts are not copied: they have to be the source's own, or else kept().
class RowBlock {
 public:
  static constexpr std::size_t kUsualRows = 128;

  RowBlock() {
    cells_.reserve(kUsualRows * 8);
    starts_.reserve(kUsualRows + 1);
    starts_.push_back(0);
  }

  void unknown(std::string_view name) { add(name, reader::Type::Unknown); }
  void flag(std::string_view name, bool value) { add(name, reader::Type::Flag).whole = value ? 1 : 0; }
  void integer(std::string_view name, std::int64_t value) {
    add(name, reader::Type::Integer).whole = static_cast<std::uint64_t>(value);
  }
  void unsigned_integer(std::string_view name, std::uint64_t value) {
    add(name, value > INT64_MAX ? reader::Type::Unsigned : reader::Type::Integer).whole = value;
  }
  void real(std::string_view name, double value) { add(name, reader::Type::Real).real = value; }
  void seconds(std::string_view name, Nanoseconds time) { real(name, to_seconds(time)); }
  void text(std::string_view name, std::string_view value) {
    wire::Cell& cell = add(name, reader::Type::Text);
    cell.text = value.data();
    cell.text_size = value.size();
  }
  void end_row() { starts_.push_back(cells_.size()); }

  /// A copy that lives as long as the block.
  std::string_view kept(std::string value) { return kept_.emplace_front(std::move(value)); }
  [[nodiscard]] wire::Block view() const { return {starts_.size() - 1, starts_.data(), cells_.data()}; }

 private:
  wire::Cell& add(std::string_view name, reader::Type type) {
    wire::Cell& cell = cells_.emplace_back();
    cell.name = name.data();
    cell.name_size = static_cast<std::uint32_t>(name.size());
    cell.type = type;
    return cell;
  }

  std::vector<wire::Cell> cells_;
  std::vector<std::size_t> starts_;
  std::forward_list<std::string> kept_;
};

/// It outlives the blocks that it fills.
class RowSource {
 public:
  virtual ~RowSource() = default;
  /// Adds no row at the end.
  virtual void fill(RowBlock& block) = 0;
  /// No more rows will be asked for, though blocks may live on.
  virtual void stop() noexcept {}
};

/// The rows from `first` up to `end`, of which `put` gives the fields.
class NumberedRows final : public RowSource {
 public:
  using Put = std::function<void(RowBlock& block, std::size_t row)>;

  NumberedRows(std::size_t first, std::size_t end, Put put) : next_{first}, end_{end}, put_{std::move(put)} {}

  void fill(RowBlock& block) override {
    for (const std::size_t end = std::min(end_, next_ + RowBlock::kUsualRows); next_ < end; ++next_) {
      put_(block, next_);
      block.end_row();
    }
  }

 private:
  std::size_t next_;
  std::size_t end_;
  Put put_;
};

}  // namespace tracefold::reading
