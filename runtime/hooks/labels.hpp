// How an adapter numbers something of its process that an operation is to refer to.
#pragma once

#include <span>
#include <string_view>

#include "model/label.hpp"

namespace tracefold {

/// For a field with FieldRole::Label. Equal labels get the same number, which counts from 0 in the order of
/// first use. kNoLabel if the process records nothing, or lacks the memory. It takes a lock, so keep the
/// result.
std::int64_t label_number(Label::Kind kind, std::string_view name, std::string_view detail = {},
                          std::span<const std::int64_t> numbers = {}) noexcept;

}  // namespace tracefold
