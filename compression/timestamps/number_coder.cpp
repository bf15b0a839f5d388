#include "compression/timestamps/number_coder.hpp"

namespace tracefold::timestamps {

NumberCoder::NumberCoder() {
  static const auto kFirstTables = [] {
    std::array<SymbolTable, kTables> tables;
    for (unsigned index = 0; index < kTables; ++index) tables[index] = first_table(index);
    return tables;
  }();
  tables_ = kFirstTables;
}

/// Cauchy distributions, as delays have long tails.
SymbolTable NumberCoder::first_table(unsigned index) {
  constexpr std::array<int, kTables - kSpreadTables> kEighths{1, 2, 3, 4, 6, 9, 12, 17, 24, 34, 24, 24};
  // In eighths of a number, or of a bucket.
  int peak = 0;
  int width = 0;
  if (index < kSpreadTables) {
    const unsigned quarter = index % kSteadyTables;
    peak = static_cast<int>((9 + 2 * (quarter % 4)) << (quarter / 4)) - 8;
    width = index < kSteadyTables ? 3 + peak / 4 : 2 + peak / 16;
  } else {
    width = kEighths[index - kSpreadTables];
  }

  std::array<std::uint32_t, SymbolTable::kSymbols> weights{};
  std::uint32_t total = 0;
  for (unsigned symbol = 0; symbol < kEscape; total += weights[symbol++]) {
    std::int64_t first = kSpans[symbol].first;
    std::int64_t count = std::int64_t{1} << kSpans[symbol].bits;
    if (index < kSpreadTables) {
      count = symbol < kLiterals ? 1 : std::int64_t{1} << (symbol - kSymbolOfOctave0);
      first = symbol < kLiterals ? symbol : count;
    }
    const std::int64_t off = 8 * first + 4 * (count - 1) - peak;
    weights[symbol] = static_cast<std::uint32_t>((count << 24U) / (width * width + off * off));
    // Little is much faster than usual.
    if (first < -5) weights[symbol] /= 4;
  }
  weights[kEscape] = total / 512;
  return SymbolTable{weights};
}

}  // namespace tracefold::timestamps
