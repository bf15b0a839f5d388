// Numbers with units, as people type and read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracefold::predict {

/// Their values are nanoseconds, nanoseconds a byte, bytes, bytes a nanosecond, and fractions.
enum class Quantity : std::uint8_t { Time, TimePerByte, Size, Rate, Share };

/// It may have a sign. Nothing unless its unit is beyond doubt: "gb/s" may be bits or bytes. A number without
/// a unit means seconds or bytes, but only where nobody would mean anything else.
std::optional<double> quantity_in(std::string_view text, Quantity kind);

/// For an error: "a time with its unit, such as ...".
std::string advice_on(Quantity kind);

/// Sizes are exact, and the others have four digits.
std::string text_of(double value, Quantity kind);

}  // namespace tracefold::predict
