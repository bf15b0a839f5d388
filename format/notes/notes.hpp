// What CUBE and OTF2 have no place for, as the named texts that both have room for.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

/// Pairs of a name and a text, which is never empty.
using Notes = std::vector<std::pair<std::string, std::string>>;
/// Gives the text of a name, or "".
using NoteLookup = std::function<std::string(const std::string& name)>;

Notes notes_on(const Intrusion& intrusion);
/// Without the samples. What grows with the number of ranks is left out if it would not fit.
Notes notes_on(const Metrics& metrics, std::size_t most_letters = SIZE_MAX);

// Other tools copy notes into files that they no longer fit. Such a note gives a warning instead.

/// `region` gives the id for a region's number in the file, or kNone.
void read_intrusion_notes(const NoteLookup& note, const std::function<RegionId(std::uint32_t number)>& region,
                          Definitions& definitions);
void read_metrics_notes(const NoteLookup& note, Definitions& definitions);

/// Its numbers, then its path, in which '%' starts the code of a byte that is not plain ASCII. The format
/// names these notes itself.
std::string note_on(const FileTotals& file);
/// Nothing if the text is not of that form.
std::optional<FileTotals> file_of_note(std::string_view text);

}  // namespace tracefold
