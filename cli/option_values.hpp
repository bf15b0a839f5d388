// Values of options that several commands take.
#pragma once

#include <initializer_list>
#include <string_view>

#include "cli/command.hpp"
#include "model/event.hpp"

namespace tracefold::cli {

/// Nothing unless it is a number of at least 0 with exactly that after it.
std::optional<double> number_before(std::string_view unit, std::string_view text);

/// Throws "NAME 'VALUE' is not valid; use ADVICE".
[[noreturn]] void refuse_value(const Arguments& arguments, const std::string& name,
                               const std::string& advice);
/// Throws if `option` is given with any of the `others`.
void refuse_together(const Arguments& arguments, const std::string& option,
                     std::initializer_list<const char*> others);

inline Option compute_scale_option() {
  return {"--compute-scale", "FACTOR",
          "Multiply compute times: 0.5 for processors twice as fast, 0 for none"};
}

// These give nothing if the option is absent, and throw if it is not valid.

/// --top, where 0 stands for all rows.
std::optional<std::size_t> rows_in(const Arguments& arguments);
/// --tolerance, as a fraction.
std::optional<double> tolerance_in(const Arguments& arguments);
/// --compute-scale, such as 0.5, 0.5x or 50%.
std::optional<double> compute_scale_in(const Arguments& arguments);
/// Such as 2.5 or 250ms. `bare_number` says what a number without a unit means.
std::optional<Nanoseconds> time_in(const Arguments& arguments, const std::string& name,
                                   const std::string& bare_number = "seconds");
/// The position of the value among `choices`, in any letter case.
std::optional<std::size_t> choice_in(const Arguments& arguments, const std::string& name,
                                     const std::vector<std::string>& choices);

}  // namespace tracefold::cli
