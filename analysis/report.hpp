// Where the time went, by region.
#pragma once

#include <filesystem>
#include <ostream>
#include <vector>

#include "analysis/gaps.hpp"
#include "format/run_files.hpp"
#include "model/profile.hpp"

namespace tracefold {

struct HangReport;

/// Summed over all ranks and threads. Inclusive figures count a recursion once.
struct RegionTotals {
  RegionId region = 0;
  std::uint64_t visits = 0;
  Nanoseconds inclusive = 0;
  Nanoseconds exclusive = 0;
  Traffic traffic;
  std::vector<std::uint64_t> counters;  ///< Inclusive.
};

struct Report {
  Definitions definitions;
  std::vector<RegionTotals> regions;  ///< Those visited, by falling exclusive time.
  std::vector<Gap> gaps;              ///< Of a folded trace.
};

std::vector<RegionTotals> totals_by_region(const Profile& profile);

/// Corrects the facts from `file` by the manifest beside it, and drops those that an excerpt has outlived.
void update_facts(const RunFile& file, RunFacts& facts);

/// `run` is an experiment directory or one of its files.
Report report_on(const std::filesystem::path& run);

/// Shows the first `limit` regions. `hang` is for a job that has not finished.
void write_text(std::ostream& out, const Report& report, std::size_t limit, const HangReport* hang = nullptr);
void write_json(std::ostream& out, const Report& report, const HangReport* hang = nullptr);

}  // namespace tracefold
