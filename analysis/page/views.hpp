// Each adds the data of its view, or says what that needs. None grows with the length of the run.
#pragma once

#include <filesystem>

#include "analysis/events/open_trace.hpp"
#include "analysis/export/selection.hpp"
#include "analysis/page/measures.hpp"
#include "analysis/page/region_table.hpp"
#include "analysis/report/report.hpp"

namespace tracefold {
struct Analysis;
}

namespace tracefold::page {

void add_findings(PageData& data, const Analysis& analysis);
void add_effort(PageData& data, const Analysis& analysis);
void add_profile(PageData& data, const Report& report, std::span<const Measure> measures,
                 RegionTable& regions);
void add_matrix(PageData& data, const reporting::MpiSummary& mpi);
void add_loops(PageData& data, const tfold::Reader& file);
/// The timeline and the heat map, of a trace with timestamps. `scratch` is a directory.
void add_time_views(PageData& data, const OpenTrace& trace, const Selection& selection,
                    const std::filesystem::path& scratch, RegionTable& regions);

}  // namespace tracefold::page
