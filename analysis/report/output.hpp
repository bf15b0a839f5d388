// A report as text, JSON or CSV.
#pragma once

#include <ostream>

#include "analysis/report/derived_metrics.hpp"
#include "analysis/report/report.hpp"

namespace tracefold {
struct HangReport;
}

namespace tracefold::reporting {

/// What the user asked to see.
struct View {
  Sheet::Layout layout = Sheet::Layout::Flat;
  bool by_rank = false;         ///< In JSON and CSV.
  std::size_t rows = SIZE_MAX;  ///< Of the main table in the text; the others get a quarter.
  DerivedMetrics metrics;

  [[nodiscard]] std::size_t fewer_rows() const { return std::max<std::size_t>(rows / 4, 1); }
};

/// The main facts, in plain sentences that are safe on a terminal. `flat` is the report's.
std::vector<std::string> sentences_on(const Report& report, const Sheet& flat);
/// What a reader has to know about the figures of regions.
std::vector<std::string> notes_on_regions(const Definitions& definitions, const Sheet& flat);

/// `hang` is for a job that has not finished.
void write_text(std::ostream& out, const Report& report, const View& view, const HangReport* hang = nullptr);
void write_json(std::ostream& out, const Report& report, const View& view, const HangReport* hang = nullptr);

enum class CsvTable : std::uint8_t { Profile, MpiRanks, MpiSites, MpiMatrix, MpiSizes, Files };
/// Throws, before it writes anything, if the run's files lack what the table needs.
void write_csv(std::ostream& out, const Report& report, const View& view, CsvTable table);

}  // namespace tracefold::reporting
