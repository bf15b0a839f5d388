#include "cli/report_page.hpp"

#include "analysis/page/page.hpp"
#include "cli/new_output.hpp"
#include "cli/scratch_folder.hpp"
#include "cli/selection_options.hpp"
#include "format/file.hpp"
#include "runtime/journal/layout.hpp"
#include "runtime/recovery/recovery.hpp"

namespace tracefold::cli {

int report_page(const Arguments& arguments) {
  const SelectionOptions chosen{arguments};
  const NewOutput output{arguments.text("--html"), NewOutput::Kind::File};
  page::Options options{arguments.text("RUN")};
  std::filesystem::path run = options.name;
  std::optional<ScratchFolder> preview;
  if (const auto unfinished = unfinished_directory(run); unfinished && !journal::has_results(*unfinished)) {
    run = preview.emplace().path();
    journal::write_preview(*unfinished, run);
    options.warnings.emplace_back(
        "this is only a profile of what the job's journal holds; 'tracefold report --where' shows where its "
        "ranks are, and once it has ended, 'tracefold recover' writes any trace for the other views");
  }
  const page::Sources sources{run, chosen.any()};
  if (chosen.any()) {
    if (!sources.timed.events) {
      throw Error{options.name +
                  ": --ranks, --from and --to-time choose a part of the timeline, which needs timestamps; "
                  "record with TRACEFOLD_TIMING=exact or TRACEFOLD_MODE=trace"};
    }
    options.selection = naming_file(sources.timed.file.path,
                                    [&] { return chosen.applied_to(sources.timed.events->definitions()); });
  }
  output.write([&](const std::filesystem::path& draft) { page::write(sources, options, draft); });
  return 0;
}

}  // namespace tracefold::cli
