#pragma once

#include <ostream>

#include "analysis/explain/analysis.hpp"

namespace tracefold {

/// Shows at most `limit` rows of each table.
void write_text(std::ostream& out, const Analysis& analysis, std::size_t limit);
Json json_of(const Analysis& analysis);
void write_json(std::ostream& out, const Analysis& analysis);
/// Needs the waits.
void write_cube(const std::filesystem::path& path, const Analysis& analysis);

/// What a reader should know first, before the findings.
std::vector<std::string> summary_of(const Analysis& analysis);

}  // namespace tracefold
