// Codes a number by how far it is from what its series predicts.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "compression/timestamps/entropy_coder.hpp"
#include "compression/timestamps/series.hpp"

namespace tracefold::timestamps {

/// With no model: the position of the highest bit, then the bits below it.
template <class Coder>
[[gnu::noinline]] std::uint64_t code_plain(Coder& coder, std::uint64_t number) {
  const auto top = static_cast<unsigned>(coder.bits(6, top_bit(number)));
  if (top == 0) return coder.bits(1, number);
  const std::uint64_t low = coder.bits(top / 2, number);
  const std::uint64_t high = coder.bits(top - top / 2, number >> (top / 2));
  return std::uint64_t{1} << top | high << (top / 2) | low;
}

/// Holds the tables that all series of a block share, so that a new series starts with what others learnt.
///
/// Small numbers are symbols themselves. Otherwise the number plus 1 falls into a bucket, as if rounded down
/// to a float with `precision` bits after its highest. A symbol tells the distance to the predicted bucket,
/// and plain bits tell the rest.
class NumberCoder {
 public:
  struct Coded {
    std::uint64_t number;
    Hint surprise;
  };

  NumberCoder();

  /// The series must have been started.
  template <class Coder>
  Coded code(Coder& coder, Series& series, Hint hint, std::uint64_t number) {
    if (series.has_table) return {code_settled(coder, series, number), 0};
    const Level predicted = series.predict(hint);
    if (series.centre < kSmallLevel) {
      number = code_small(coder, table_for_small(series), number);
    } else {
      number = code_in(coder, frame_around(series, predicted), number);
    }
    return {number, series.learn(level_of(number), predicted, hint)};
  }

 private:
  /// A symbol stands for 2^bits buckets, the first of them this far from the origin.
  struct Span {
    std::int16_t first;
    std::uint8_t bits;
  };
  struct Frame {
    SymbolTable* table;
    unsigned precision;
    std::uint64_t origin;
  };

  static constexpr unsigned kEscape = SymbolTable::kSymbols - 1;
  static constexpr std::array<Span, kEscape> kSpans = [] {
    constexpr std::array<std::uint8_t, kEscape> kBits{6, 5, 4, 3, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                                      0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7};
    std::array<Span, kEscape> spans{};
    int first = -133;
    for (unsigned symbol = 0; symbol < kEscape; first += 1 << kBits[symbol++]) {
      spans[symbol] = {static_cast<std::int16_t>(first), kBits[symbol]};
    }
    return spans;
  }();

  /// A series whose centre is below this has a symbol for each number below kLiterals, and then one
  /// for each octave.
  static constexpr Level kSmallLevel = 3 * kOctave;
  static constexpr unsigned kLiterals = 16;
  static constexpr unsigned kSymbolOfOctave0 = kLiterals - top_bit(kLiterals);
  static constexpr unsigned kOwnTableAge = Series::kMature;

  static constexpr unsigned kSteadyTables = kSmallLevel / (kOctave / 4);
  static constexpr unsigned kSpreadTables = 2 * kSteadyTables;
  static constexpr unsigned kYoungTables = kSpreadTables + Series::kWidths;
  static constexpr unsigned kTables = kYoungTables + 2;

  [[gnu::noinline]] SymbolTable& table_for_small(Series& series) {
    const unsigned first = series.spread < kOctave / 4 ? kSteadyTables : 0;
    SymbolTable& shared =
        tables_[first + static_cast<unsigned>(std::max<Level>(series.centre, 0) / (kOctave / 4))];
    if (series.seen < kOwnTableAge) return shared;
    series.table = shared;
    series.table.relearn();
    series.has_table = true;
    return series.table;
  }

  template <class Coder>
  static std::uint64_t code_small(Coder& coder, SymbolTable& table, std::uint64_t number) {
    auto symbol = static_cast<unsigned>(number);
    if (number >= kLiterals) symbol = std::min(kSymbolOfOctave0 + top_bit(number), kEscape);
    symbol = coder.symbol(table, symbol);
    if (symbol < kLiterals) [[likely]] {
      return symbol;
    }
    if (symbol == kEscape) return code_plain(coder, number);
    const unsigned octave = symbol - kSymbolOfOctave0;
    return std::uint64_t{1} << octave | coder.bits(octave, number);
  }

  /// A table of its own says all about a series of small numbers, so it needs no prediction while they last.
  template <class Coder>
  static std::uint64_t code_settled(Coder& coder, Series& series, std::uint64_t number) {
    number = code_small(coder, series.table, number);
    if (number >= kLiterals && series.table.start(kLiterals) < kCertain / 2) [[unlikely]] {
      series.start_at(number);
    }
    return number;
  }

  /// The table does not depend on the prediction, so that the processor need not wait for the hint.
  Frame frame_around(const Series& series, Level predicted) {
    const unsigned table = series.seen < 3 ? kYoungTables + series.seen - 1 : kSpreadTables + series.width;
    const unsigned precision = series.precision;
    const auto level = static_cast<std::uint64_t>(predicted & ~(predicted >> 63U));
    const auto octave = static_cast<unsigned>(level >> kLevelBits);
    const unsigned kept = std::min(precision, octave);
    const std::uint64_t doubled = (low_bits(level, kLevelBits) + kOctave) >> (kLevelBits - 1 - kept);
    return {&tables_[table], precision, (std::uint64_t{octave - kept} << precision) + (doubled + 1) / 2};
  }

  static std::uint64_t code_in(EntropyWriter& writer, Frame frame, std::uint64_t number) {
    const auto octave = static_cast<unsigned>(level_of(number) >> kLevelBits);
    const unsigned dropped = std::max(octave, frame.precision) - frame.precision;
    const std::uint64_t bucket = (std::uint64_t{dropped} << frame.precision) + ((number + 1) >> dropped);
    const std::uint64_t distance = bucket - frame.origin;
    const unsigned symbol = number > kLargestModelled ? kEscape : symbol_of(distance);
    writer.symbol(*frame.table, symbol);
    if (symbol == kEscape) return code_plain(writer, number);
    const Span span = kSpans[symbol];
    writer.bits(span.bits + dropped,
                (number + 1) << span.bits | (distance - static_cast<std::uint64_t>(span.first)));
    return number;
  }

  static std::uint64_t code_in(EntropyReader& reader, Frame frame, std::uint64_t /*unknown*/) {
    const unsigned symbol = reader.symbol(*frame.table, 0);
    if (symbol == kEscape) [[unlikely]] {
      return code_plain(reader, 0);
    }
    const Span span = kSpans[symbol];
    const std::uint64_t bits = reader.peek();
    const std::uint64_t bucket =
        frame.origin + static_cast<std::uint64_t>(span.first) + low_bits(bits, span.bits);
    const auto dropped =
        static_cast<unsigned>(std::clamp<std::uint64_t>(bucket >> frame.precision, 1, kModelledBits) - 1);
    reader.skip(span.bits + dropped);
    return ((bucket - (std::uint64_t{dropped} << frame.precision)) << dropped) +
           low_bits(bits >> span.bits, dropped) - 1;
  }

  static unsigned symbol_of(std::uint64_t distance) {
    constexpr int kFirst = kSpans.front().first;
    static constexpr auto kSymbolAt = [] {
      std::array<std::uint8_t, kSpans.back().first + (1 << kSpans.back().bits) - kFirst> symbols{};
      auto* next = symbols.data();
      for (std::uint8_t symbol = 0; symbol < kEscape; ++symbol) {
        next = std::fill_n(next, 1 << kSpans[symbol].bits, symbol);
      }
      return symbols;
    }();
    const std::uint64_t index = distance - static_cast<std::uint64_t>(kFirst);
    return index < kSymbolAt.size() ? kSymbolAt[index] : kEscape;
  }
  static SymbolTable first_table(unsigned index);

  std::array<SymbolTable, kTables> tables_;
};

}  // namespace tracefold::timestamps
