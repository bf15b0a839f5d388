#include <iostream>

#include "cli/command.hpp"
#include "format/run_files.hpp"
#include "model/support/text.hpp"
#include "runtime/journal/layout.hpp"
#include "runtime/recovery/recovery.hpp"

namespace tracefold::cli {
namespace {

int recover(const Arguments& arguments) {
  const std::filesystem::path given = arguments.text("DIR");
  const std::optional<std::filesystem::path> directory = unfinished_directory(given);
  if (!directory) {
    const RunFile file = find_run_file(given, {FileKind::Profile, FileKind::Folded, FileKind::Otf2});
    std::cout << printable(file.path.parent_path().string())
              << " has its results and no journal; there is nothing to recover.\n";
    return 0;
  }
  if (arguments.has("--gather")) {
    const RankList ranks = journal::gather(*directory);
    std::cout << (ranks.empty() ? "This node has nothing to bring.\n"
                                : "Brought the journal of ranks " + ranks.to_string() + ".\n");
    return 0;
  }
  const Manifest manifest = journal::recover(*directory);
  std::cout << printable(directory->string()) << " now has " << joined(manifest.files, ", ")
            << ", marked as incomplete.\n";
  for (const std::string& warning : manifest.run.warnings)
    std::cout << "warning: " << printable(warning) << '\n';
  std::cout << "Its folder '" << kJournalName
            << (journal::has_finished(*directory)
                    ? "' may be deleted.\n"
                    : "' still tells 'tracefold report' where each rank was, and may be deleted.\n");
  return 0;
}

}  // namespace

Command recover_command() {
  return {
      "recover",
      "Write the files of a job that was killed",
      "Works in place, from the job's journal. It can be run again, also after it was killed itself.",
      {{"DIR", "", "The experiment directory"},
       {"--gather", "", "Only bring this node's part of the journal into DIR; run that once on each node"}},
      recover};
}

}  // namespace tracefold::cli
