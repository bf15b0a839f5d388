// The columns that the members of a trace have at one step, written so that regular ones take the same
// room for any number of ranks.
#pragma once

#include <map>

#include "compression/folded_trace.hpp"
#include "format/tfold/series.hpp"

namespace tracefold::tfold {

/// The numbers are stored in files.
enum class Layout : std::uint8_t {
  Single,  ///< One column for all.
  List,    ///< Each distinct column, and who has which.
  Trend,   ///< Likewise, with each column's numbers as differences from those of the one before.
  Matrix,  ///< For each visit, a series of the members' values.
  Gaps,    ///< One cycle, and for each of its values a series that says who has it.
};
inline constexpr std::size_t kLayouts = static_cast<std::size_t>(Layout::Gaps) + 1;

inline constexpr std::uint64_t kTrendHint = 1024;
inline constexpr std::size_t kLongestRow = 1024;
inline constexpr std::size_t kLargestMatrix = std::size_t{1} << 22U;

struct ColumnKind {
  enum Use : std::uint8_t { kBranch, kPeers, kValues };
  Use use = kValues;
  std::uint64_t hint = 0;
};

/// Some columns, and for each member the one that it has, or kNone if it needs none.
struct ColumnChoice {
  std::span<const Column> columns;
  std::vector<std::uint32_t> chosen;
};

class ColumnWriter {
 public:
  /// One way to write some columns, and what later ones could then refer to.
  struct Attempt {
    Draft draft;
    SeriesHistory series;
    std::vector<const Pattern*> patterns;
    double bits = 0;
  };

  explicit ColumnWriter(NumberSink& out) : out_{out} {}

  void put(const ColumnChoice& choice, ColumnKind kind);
  /// A guess at what put() would take.
  [[nodiscard]] double bits(const ColumnChoice& choice, ColumnKind kind) const;

 private:
  void put_single(const Column& column, ColumnKind kind);
  void remember(std::span<const Pattern* const> spelt);
  void put_table(NumberSink& out, const Values& table, ColumnKind kind) const;
  void put_column(NumberSink& out, const Column& column, ColumnKind kind,
                  std::vector<const Pattern*>* spelt) const;
  void put_list(NumberSink& out, Attempt& attempt, const ColumnChoice& choice, ColumnKind kind) const;
  void put_trend(Attempt& attempt, const ColumnChoice& choice, ColumnKind kind) const;
  [[nodiscard]] Attempt best_attempt(const ColumnChoice& choice, ColumnKind kind) const;

  NumberSink& out_;
  SeriesHistory series_;
  std::size_t pattern_count_ = 0;
  /// By a hash of 128 bits, which spares a copy of every pattern.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> patterns_;
  /// Most branches have the table 0, 1, 2 and so on. By size and hint.
  mutable std::map<std::pair<std::size_t, std::uint64_t>, Draft> counting_tables_;
};

class ColumnReader {
 public:
  ColumnReader(NumberSource& in, std::span<const FoldedTrace::Member> members) : in_{in}, members_{members} {}

  Variants<Column> get(ColumnKind kind);

 private:
  Column get_column(NumberSource& in, ColumnKind kind, bool has_references);
  Variants<Column> get_list(ColumnKind kind, bool is_trend);
  Variants<Column> get_matrix(ColumnKind kind);
  Variants<Column> get_gaps(ColumnKind kind);
  void assign(Variants<Column>& variants, std::span<const std::uint32_t> chosen) const;

  NumberSource& in_;
  std::span<const FoldedTrace::Member> members_;
  SeriesHistory series_;
  std::vector<Pattern> patterns_;
};

}  // namespace tracefold::tfold
