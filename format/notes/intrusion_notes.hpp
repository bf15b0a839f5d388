// A run's Intrusion as named texts, for the formats that have room for those: CUBE and OTF2.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

/// Pairs of a name and a text, which is never empty.
std::vector<std::pair<std::string, std::string>> notes_on(const Intrusion& intrusion);

/// `note` gives the text of a name, or "". `region` gives the id for a region's number in the file, or kNone.
/// Other tools copy notes into files that they no longer fit; those get a warning instead.
void read_notes(const std::function<std::string(const std::string& name)>& note,
                const std::function<RegionId(std::uint32_t number)>& region, Definitions& definitions);

}  // namespace tracefold
