#include "analysis/files/import.hpp"

#include <algorithm>

#include "cli/command.hpp"
#include "cli/new_output.hpp"
#include "format/otf2/reader.hpp"
#include "format/run_files.hpp"
#include "model/support/text.hpp"
#include "runtime/messages.hpp"
#include "runtime/settings.hpp"

namespace tracefold::cli {
namespace {

TimingMode timing_of(const Arguments& arguments) {
  const std::string value = arguments.has("--timing") ? arguments.text("--timing") : "exact";
  const SettingDescription& setting =
      *std::ranges::find(setting_descriptions(), "TRACEFOLD_TIMING", &SettingDescription::name);
  Settings settings;
  if (!setting.parse(trimmed(value), settings))
    throw Error{"--timing '" + value + "' is not valid; use " + std::string{setting.accepted}};
  return settings.timing;
}

int import_archive(const Arguments& arguments) {
  const TimingMode timing = timing_of(arguments);
  const NewOutput output{arguments.required("-o,--output", "the .tfold file to write"),
                         NewOutput::Kind::File};
  const RunFile anchor = find_run_file(arguments.text("ARCHIVE"), {FileKind::Otf2});
  const std::unique_ptr<EventSource> archive = otf2::open(anchor.path, otf2::Detail::Records);
  output.write([&](const std::filesystem::path& draft) { import_trace(*archive, timing, draft); });
  for (const std::string& warning : archive->definitions().run.warnings) say("warning: " + warning);
  return 0;
}

}  // namespace

Command import_command() {
  return {"import",
          "Fold an OTF2 trace, whichever tool wrote it",
          "Warnings name whatever the folded file cannot keep. Nothing is ever overwritten.",
          {{"ARCHIVE", "", "The archive's .otf2 file, or a directory that holds traces.otf2"},
           {"-o,--output", "FILE", "The .tfold file to write"},
           {"--timing", "T", "exact (default), histogram, or a bound such as 100ns"}},
          import_archive};
}

}  // namespace tracefold::cli
