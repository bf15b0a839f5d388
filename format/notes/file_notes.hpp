// A run's totals by file as texts, for the attributes of a CUBE file.
#pragma once

#include <optional>
#include <string>

#include "model/file_totals.hpp"

namespace tracefold {

/// Its numbers, then its path, in which '%' starts the code of a byte that is not plain ASCII.
std::string note_on(const FileTotals& file);
/// Nothing if the text is not of that form.
std::optional<FileTotals> file_of_note(std::string_view text);

}  // namespace tracefold
