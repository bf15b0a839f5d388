// All that can be asked of a run. The run has to outlive each table.
#pragma once

#include "analysis/events/thread_choice.hpp"
#include "analysis/report/sheet.hpp"
#include "reader/open_run.hpp"
#include "reader/rows.hpp"

namespace tracefold::reading {

using Table = std::unique_ptr<RowSource>;

Table fact_table(OpenRun& run);
Table text_table(std::vector<std::string> texts);
Table rank_table(OpenRun& run);
Table thread_table(OpenRun& run, const ThreadChoice& choice);
Table region_table(OpenRun& run);
Table member_table(OpenRun& run);

Table event_table(OpenRun& run, const ThreadChoice& choice);

Table profile_table(OpenRun& run, reporting::Sheet::Layout layout);
Table profile_table_by_rank(OpenRun& run, reporting::Sheet::Layout layout, const ThreadChoice& choice);
Table note_table(OpenRun& run);

}  // namespace tracefold::reading
