// A study as sentences, text, JSON, CSV or plots.
#pragma once

#include <ostream>

#include "analysis/scaling/study.hpp"

namespace tracefold::scaling {

/// The main facts.
std::vector<std::string> sentences_on(const Study& study);
/// "Strong scaling of heat. The baseline is 2 ranks."
std::string heading_of(const Study& study);

/// With up to `rows` regions.
void write_text(std::ostream& out, const Study& study, std::size_t rows);
void write_json(std::ostream& out, const Study& study);

enum class CsvTable : std::uint8_t { Points, Runs, Fits, Regions };
void write_csv(std::ostream& out, const Study& study, CsvTable table);

/// One SVG image that needs no other file.
std::string plots_of(const Study& study);

constexpr const char* name_of(Law law) { return law == Law::Amdahl ? "Amdahl" : "Gustafson"; }
/// "12.3%", or "-" for nothing.
std::string percent_or_dash(std::optional<double> part);

}  // namespace tracefold::scaling
