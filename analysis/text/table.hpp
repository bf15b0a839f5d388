// The tables, paragraphs and headlines that the commands share.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "model/definitions.hpp"

namespace tracefold {

using Table = std::vector<std::vector<std::string>>;

/// All columns but the last are aligned to the right.
void write_table(std::ostream& out, const Table& rows);

/// Breaks lines at spaces. The first is indented by `first_indent`, and the others by `indent`.
void write_wrapped(std::ostream& out, const std::string& text, std::size_t first_indent, std::size_t indent);

/// "12.3%"
std::string share_text(std::uint64_t part, std::uint64_t whole);
/// The name, with file and line if they are known.
std::string label_of(const Region& region);
/// "./app -n 3: 4 ranks, 8 threads, 1.23 s"
std::string headline_of(const Definitions& definitions);
/// A line for each warning, and for missing data.
void write_warnings(std::ostream& out, const RunFacts& run);

}  // namespace tracefold
