#include "replay/machine/quantity.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "model/support/text.hpp"

namespace tracefold::predict {
namespace {

using Factors = std::map<std::string_view, double>;

std::optional<double> factor_in(const Factors& factors, std::string_view unit) {
  const auto found = factors.find(unit);
  return found == factors.end() ? std::nullopt : std::optional{found->second};
}

bool cut_ending(std::string_view& text, std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    if (!text.ends_with(ending)) continue;
    text.remove_suffix(ending.size());
    return true;
  }
  return false;
}

std::optional<double> prefix_factor(std::string_view prefix) {
  static const Factors factors{{"", 1},        {"k", 1e3},     {"m", 1e6},     {"g", 1e9},    {"t", 1e12},
                               {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30}, {"ti", 0x1p40}};
  return factor_in(factors, trimmed(prefix));
}

std::optional<double> time_factor(std::string_view unit) {
  // Micro is written with either of two signs.
  static const Factors factors{{"p", 1e-3},    {"pico", 1e-3},    {"n", 1},          {"nano", 1},
                               {"u", 1e3},     {"\xc2\xb5", 1e3}, {"\xce\xbc", 1e3}, {"\xce\x9c", 1e3},
                               {"micro", 1e3}, {"m", 1e6},        {"milli", 1e6},    {"", 1e9}};
  return cut_ending(unit, {"seconds", "second", "secs", "sec", "s"}) ? factor_in(factors, unit)
                                                                     : std::nullopt;
}

std::optional<double> time_per_byte_factor(std::string_view unit) {
  cut_ending(unit, {"/byte", "/b", "per byte", "a byte"});
  return time_factor(trimmed(unit));
}

std::optional<double> size_factor(std::string_view unit) {
  return cut_ending(unit, {"bytes", "byte", "b"}) ? prefix_factor(unit) : std::nullopt;
}

/// The letter case tells Gb/s from GB/s.
std::optional<double> rate_factor(std::string_view typed) {
  const std::string lower = lower_case(typed);
  std::string_view unit = lower;
  if (!cut_ending(unit, {"/second", "/sec", "/s", "ps"}))
    return cut_ending(unit, {"bit"}) ? rate_factor(lower + "/s") : std::nullopt;
  bool is_bits = cut_ending(unit, {"bits", "bit"});
  if (!is_bits && !cut_ending(unit, {"bytes", "byte"})) {
    if (!cut_ending(unit, {"b"})) return std::nullopt;
    is_bits = typed[unit.size()] == 'b' && !unit.ends_with('i');
    if (is_bits && typed == lower && !lower.ends_with("ps")) return std::nullopt;
  }
  const std::optional<double> prefix = prefix_factor(unit);
  return prefix ? std::optional{*prefix / (is_bits ? 8e9 : 1e9)} : std::nullopt;
}

std::optional<double> factor_without_unit(double size, Quantity kind) {
  constexpr double kLongestSeconds = 0.05;
  constexpr double kLeastBytesASecond = 1e6;
  if (size == 0 || kind == Quantity::Size) return 1;
  if (kind == Quantity::Time && size < kLongestSeconds) return 1e9;
  if (kind == Quantity::TimePerByte && size <= 1 / kLeastBytesASecond) return 1e9;
  if (kind == Quantity::Rate && size >= kLeastBytesASecond) return 1e-9;
  return kind == Quantity::Share && size < 1 ? std::optional{1.0} : std::nullopt;
}

std::optional<double> factor_of(std::string_view unit, Quantity kind) {
  switch (kind) {
    case Quantity::Time: return time_factor(lower_case(unit));
    case Quantity::TimePerByte: return time_per_byte_factor(lower_case(unit));
    case Quantity::Size: return size_factor(lower_case(unit));
    case Quantity::Rate: return rate_factor(unit);
    default: return unit == "%" ? std::optional{0.01} : std::nullopt;
  }
}

/// In the largest unit that it reaches; each is a thousand times the one before.
std::string in_units(double value, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; std::abs(value) >= 999.95 && unit + 1 != units.end(); ++unit) value /= 1000;
  return fmt::format("{:.4g} {}", value, *unit);
}

std::string exact_size(std::int64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB"};
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, kUnits[unit]);
}

}  // namespace

std::optional<double> quantity_in(std::string_view text, Quantity kind) {
  constexpr double kLargest = 1e15;
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{}) return std::nullopt;
  std::string_view unit = trimmed({end, text.end()});
  for (const std::string_view fixed_space : {"\xc2\xa0", "\xe2\x80\xaf"}) {
    if (unit.starts_with(fixed_space)) unit.remove_prefix(fixed_space.size());
  }
  const std::optional<double> factor =
      unit.empty() ? factor_without_unit(std::abs(number), kind) : factor_of(unit, kind);
  if (!factor || !(std::abs(number * *factor) <= kLargest)) return std::nullopt;
  return number * *factor;
}

std::string advice_on(Quantity kind) {
  switch (kind) {
    case Quantity::Time: return "a time with its unit, such as 1.5 us or 200 ns";
    case Quantity::TimePerByte: return "a time with its unit, such as 0.1 ns";
    case Quantity::Size: return "a whole number of bytes, such as 4096 B or 64 KiB";
    case Quantity::Rate: return "a rate above 0 with its unit, such as 12.5 GB/s or 100 Gbit/s";
    default: return "a share from 0% to 100%";
  }
}

std::string text_of(double value, Quantity kind) {
  switch (kind) {
    case Quantity::Time:
    case Quantity::TimePerByte: return in_units(value, {"ns", "us", "ms", "s"});
    case Quantity::Size: return exact_size(std::llround(value));
    case Quantity::Rate: return in_units(value * 1e6, {"kB/s", "MB/s", "GB/s", "TB/s"});
    default: return fmt::format("{:.1f}%", 100 * value);
  }
}

}  // namespace tracefold::predict
