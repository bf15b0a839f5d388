// Line charts over a number of processors, as SVG.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tracefold::scaling {

struct Series {
  enum class Style : std::uint8_t { Measured, Fitted, Ideal };
  struct Value {
    double x = 1;
    double y = 0;
    double low = y;  ///< With `high`, the ends of a bar for the spread.
    double high = y;
  };

  std::string name;
  Style style = Style::Measured;
  std::vector<Value> values;
};

struct Chart {
  std::string title;
  std::string x_title;
  bool is_logarithmic = false;  ///< The y axis, which otherwise starts at 0. The x axis always is.
  std::vector<Series> series;
  std::string if_empty;  ///< Shown in place of no series.
};

/// A whole image, with two charts in each row below the `heading`'s lines. Any text may hold any bytes.
std::string svg_of(std::span<const std::string> heading, std::span<const Chart> charts);

/// Round values from at most `least` to at least `most`, and at least two. All are above 0 if logarithmic.
std::vector<double> ticks_for(double least, double most, bool is_logarithmic);

}  // namespace tracefold::scaling
