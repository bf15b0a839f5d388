// Reads a run's events and profile as rows of named fields. Needs C++17 and -ltracefold_reader.
//
//   const tracefold::reader::Run run{"trace.tfold"};
//   for (const auto& event : run.events())
//     if (event["event"].text() == "send") bytes += event["bytes"].integer();
#ifndef TRACEFOLD_READER_HPP
#define TRACEFOLD_READER_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracefold::reader {
inline namespace v1 {

/// Says what went wrong and, if a file is the cause, in which.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A whole number is Unsigned only if it is above INT64_MAX.
enum class Type : std::uint8_t { Unknown, Flag, Integer, Unsigned, Real, Text };

/// What passes between the classes below and the library; not for programs. It is plain C, so any compiler
/// and standard library will do. None of it ever changes: a release adds tables, fields and functions.
namespace wire {

struct Cell {
  const char* name;
  std::uint32_t name_size;
  Type type;
  union {
    std::uint64_t whole;
    double real;
    const char* text;
  };
  std::size_t text_size;
};

/// Row i has the cells from starts[i] up to starts[i + 1].
struct Block {
  std::size_t rows;
  const std::size_t* starts;
  const Cell* cells;
};

/// Each keeps alive what it needs, so they may be freed in any order.
struct Handle;

// A null result is a failure, whose text stays until the thread's next one.
extern "C" {
[[gnu::visibility("default")]] Handle* tracefold_reader_open(const char* path, std::size_t size) noexcept;
/// A null rank or thread stands for all.
[[gnu::visibility("default")]] Handle* tracefold_reader_select(Handle* run, const char* table,
                                                               const std::int64_t* rank,
                                                               const std::int64_t* thread) noexcept;
/// The result owns the block, which has no rows at the end.
[[gnu::visibility("default")]] Handle* tracefold_reader_next(Handle* rows, const Block** block) noexcept;
[[gnu::visibility("default")]] void tracefold_reader_free(Handle* handle) noexcept;
[[gnu::visibility("default")]] const char* tracefold_reader_failure() noexcept;
}

inline std::shared_ptr<Handle> owned(Handle* handle) {
  if (handle == nullptr) throw Error{tracefold_reader_failure()};
  return {handle, tracefold_reader_free};
}

}  // namespace wire

/// A name and a value. It and its texts are valid as long as its Row, or a copy of that.
class Field {
 public:
  [[nodiscard]] std::string_view name() const { return {cell_->name, cell_->name_size}; }
  [[nodiscard]] Type type() const { return cell_->type; }
  /// False if the row lacks the field, or the run's files do not have its value.
  [[nodiscard]] bool is_known() const { return type() != Type::Unknown; }

  // Each throws if the value is unknown or of another type.
  [[nodiscard]] bool flag() const { return checked(type() == Type::Flag, "true or false").whole != 0; }
  [[nodiscard]] std::int64_t integer() const {
    return static_cast<std::int64_t>(checked(type() == Type::Integer, "a signed 64-bit integer").whole);
  }
  [[nodiscard]] std::uint64_t unsigned_integer() const {
    const bool fits = type() == Type::Unsigned || (type() == Type::Integer && integer() >= 0);
    return checked(fits, "an unsigned integer").whole;
  }
  /// Takes whole numbers too.
  [[nodiscard]] double number() const {
    if (type() == Type::Integer) return static_cast<double>(integer());
    if (type() == Type::Unsigned) return static_cast<double>(cell_->whole);
    return checked(type() == Type::Real, "a number").real;
  }
  /// The bytes as they were recorded, which need not be UTF-8.
  [[nodiscard]] std::string_view text() const {
    return {checked(type() == Type::Text, "a text").text, cell_->text_size};
  }

 private:
  friend class Row;
  explicit Field(const wire::Cell& cell) : cell_{&cell} {}

  [[nodiscard]] const wire::Cell& checked(bool fits, const char* wanted) const {
    if (fits) return *cell_;
    if (name().empty()) throw Error{std::string{"the row lacks a field that was asked for as "} + wanted};
    throw Error{"the field '" + std::string{name()} + "' is not " + (is_known() ? wanted : "known")};
  }

  const wire::Cell* cell_;
};

/// An event, or a row of a table. A copy is cheap, and stays valid after its Rows and Run are gone.
class Row {
 public:
  /// An unknown field without a name if there is none.
  [[nodiscard]] Field operator[](std::string_view name) const {
    static constexpr wire::Cell kAbsent{};
    for (std::size_t index = 0; index < size_; ++index) {
      if (const Field field{cells_[index]}; field.name() == name) return field;
    }
    return Field{kAbsent};
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Field at(std::size_t index) const {
    if (index >= size_) throw Error{"the row has no field " + std::to_string(index)};
    return Field{cells_[index]};
  }

 private:
  friend class Rows;
  std::shared_ptr<wire::Handle> owner_;
  const wire::Cell* cells_ = nullptr;
  std::size_t size_ = 0;
};

/// Rows that are read as they are asked for, once, by one thread at a time. It may outlive its Run.
class Rows {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Row;
    using difference_type = std::ptrdiff_t;
    using pointer = const Row*;
    using reference = const Row&;

    Iterator() = default;
    const Row& operator*() const { return rows_->row_; }
    const Row* operator->() const { return &rows_->row_; }
    Iterator& operator++() {
      if (!rows_->advance()) rows_ = nullptr;
      return *this;
    }
    /// The result holds the row before the step.
    std::optional<Row> operator++(int) {
      Row before = **this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const { return rows_ == other.rows_; }
    bool operator!=(const Iterator& other) const { return rows_ != other.rows_; }

   private:
    friend class Rows;
    explicit Iterator(Rows* rows) : rows_{rows} {}
    Rows* rows_ = nullptr;
  };

  Rows(Rows&&) noexcept = default;
  Rows& operator=(Rows&&) noexcept = default;

  /// At the row where the last loop stopped.
  Iterator begin() { return Iterator{row_.owner_ || advance() ? this : nullptr}; }
  Iterator end() { return {}; }  // NOLINT(readability-convert-member-functions-to-static)

 private:
  friend class Run;
  explicit Rows(std::shared_ptr<wire::Handle> source) : source_{std::move(source)} {}

  bool advance() {
    if (!row_.owner_ || ++index_ == block_->rows) {
      row_ = {};
      index_ = 0;
      auto owner = wire::owned(wire::tracefold_reader_next(source_.get(), &block_));
      if (block_->rows == 0) return false;
      row_.owner_ = std::move(owner);
    }
    row_.cells_ = block_->cells + block_->starts[index_];
    row_.size_ = block_->starts[index_ + 1] - block_->starts[index_];
    return true;
  }

  std::shared_ptr<wire::Handle> source_;
  const wire::Block* block_ = nullptr;
  std::size_t index_ = 0;
  Row row_;
};

/// A recorded run. Copies share its open files, and threads may share it. Every function may throw Error.
class Run {
 public:
  /// A rank or a thread; by default, all.
  using Choice = std::optional<std::int64_t>;

  /// An experiment directory, a .tfold, an .otf2 or a .cubex.
  explicit Run(const std::filesystem::path& path)
      : handle_{wire::owned(wire::tracefold_reader_open(path.c_str(), path.native().size()))} {}

  /// Its texts are valid as long as the Run, too.
  [[nodiscard]] Row facts() const { return *select("facts").begin(); }
  [[nodiscard]] std::vector<std::string> command() const { return texts("command"); }
  [[nodiscard]] std::vector<std::string> warnings() const { return texts("warnings"); }

  [[nodiscard]] Rows ranks() const { return select("ranks"); }
  [[nodiscard]] Rows threads(Choice rank = {}) const { return select("threads", rank); }
  [[nodiscard]] Rows regions() const { return select("regions"); }
  /// A row for each member of each communicator.
  [[nodiscard]] Rows members() const { return select("members"); }

  /// Thread by thread, with the fields of `tracefold dump`.
  [[nodiscard]] Rows events(Choice rank = {}, Choice thread = {}) const {
    return select("events", rank, thread);
  }

  // The figures of `tracefold report`.
  [[nodiscard]] Rows profile() const { return select("profile"); }
  [[nodiscard]] Rows profile_by_rank(Choice rank = {}) const { return select("profile_by_rank", rank); }
  [[nodiscard]] Rows call_paths() const { return select("call_paths"); }
  [[nodiscard]] Rows call_paths_by_rank(Choice rank = {}) const { return select("call_paths_by_rank", rank); }
  /// Sentences on what is estimated or missing in those figures.
  [[nodiscard]] std::vector<std::string> notes() const { return texts("notes"); }

 private:
  [[nodiscard]] Rows select(const char* table, Choice rank = {}, Choice thread = {}) const {
    return Rows{wire::owned(wire::tracefold_reader_select(handle_.get(), table, rank ? &*rank : nullptr,
                                                          thread ? &*thread : nullptr))};
  }

  [[nodiscard]] std::vector<std::string> texts(const char* table) const {
    std::vector<std::string> all;
    for (const Row& row : select(table)) all.emplace_back(row["text"].text());
    return all;
  }

  std::shared_ptr<wire::Handle> handle_;
};

}  // namespace v1
}  // namespace tracefold::reader

#endif
