#include "analysis/files/inventory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/text/units.hpp"
#include "format/cube/layout.hpp"
#include "format/cube/reader.hpp"
#include "format/cube/tar.hpp"
#include "format/json_output.hpp"
#include "format/otf2/reader.hpp"
#include "format/run_files.hpp"
#include "format/tfold/reader.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

namespace fs = std::filesystem;

Inventory folded_inventory(const fs::path& path) {
  const tfold::Reader reader{path};
  reader.verify();
  Inventory inventory{path, "tfold", to_string(reader.timing()), reader.definitions(), {}};
  inventory.format_version = tfold::kVersion;
  using Kind = tfold::SectionKind;
  inventory.parts.push_back({"framing", reader.file_size(), false});
  for (const Kind kind : {Kind::Definitions, Kind::Graph, Kind::Labels, Kind::Run, Kind::Statistics,
                          Kind::Timestamps, Kind::Rhythms, Kind::Metrics}) {
    Inventory::Part part{std::string{name_of(kind)}, 0, kind >= Kind::Run && kind != Kind::Labels};
    for (const tfold::Section& section : reader.sections())
      part.bytes += section.kind == kind ? section.whole.size() : 0;
    inventory.parts.front().bytes -= part.bytes;
    if (part.bytes > 0) inventory.parts.push_back(std::move(part));
  }
  return inventory;
}

Inventory otf2_inventory(const fs::path& anchor) {
  Inventory inventory{anchor,
                      "otf2",
                      "exact",
                      otf2::open(anchor)->definitions(),
                      {{"definitions", 0, false}, {"events", 0, true}}};
  inventory.parts.front().bytes =
      fs::file_size(anchor) + fs::file_size(fs::path{anchor}.replace_extension(".def"));
  for (const fs::directory_entry& file : fs::directory_iterator{fs::path{anchor}.replace_extension()}) {
    if (file.is_regular_file())
      inventory.parts[file.path().extension() == ".evt" ? 1 : 0].bytes += file.file_size();
  }
  return inventory;
}

Inventory profile_inventory(const fs::path& path) {
  Inventory inventory{path, "cubex", "totals", cube::read(path).definitions, {}};
  const MappedFile file{path};
  const std::uint64_t anchor = cube::list_members(file.bytes()).find(cube::kAnchorName)->second.size();
  inventory.parts = {{"definitions", anchor, false}, {"values", file.bytes().size() - anchor, true}};
  return inventory;
}

std::uint64_t bytes_of(const Inventory& inventory, bool timing) {
  std::uint64_t sum = 0;
  for (const Inventory::Part& part : inventory.parts) sum += part.is_timing == timing ? part.bytes : 0;
  return sum;
}

}  // namespace

Inventory inventory_of(const fs::path& run) {
  const RunFile file = find_run_file(run, {FileKind::Folded, FileKind::Otf2, FileKind::Profile});
  Inventory inventory = file.kind == FileKind::Folded ? folded_inventory(file.path)
                        : file.kind == FileKind::Otf2 ? otf2_inventory(file.path)
                                                      : profile_inventory(file.path);
  update_facts(file, inventory.definitions.run);
  const bool has_timestamps = file.kind != FileKind::Profile && inventory.timing != to_string(TimingMode{});
  if (has_timestamps && inventory.definitions.run.warns_that(kSynthesizedWarning))
    inventory.timing = "synthesized";
  return inventory;
}

void write_text(std::ostream& out, const Inventory& inventory) {
  const Definitions& definitions = inventory.definitions;
  const auto line = [&out](std::string_view name, const std::string& value) {
    if (!value.empty()) out << fmt::format("{:<16}{}\n", name, printable(value));
  };
  line("file", inventory.path.string());
  line("format",
       inventory.format + (inventory.format_version ? fmt::format(" {}", *inventory.format_version) : ""));
  line("command", joined(definitions.run.command, " "));
  line("MPI library", definitions.run.mpi_library);
  line("complete", definitions.run.complete ? "yes" : "NO");
  for (const std::string& warning : definitions.run.warnings) line("warning", warning);
  line("ranks", count_text(definitions.processes.size()));
  line("threads", count_text(definitions.locations.size()));
  line("wall time", duration_text(to_seconds(definitions.wall_time())));
  line("events", count_text(definitions.event_count()));
  line("regions", count_text(definitions.regions.size()));
  line("counters", joined(definitions.counters, ", "));
  line("times kept", inventory.timing);
  if (const auto& messages = inventory.messages) {
    line("messages", count_text(messages->matched));
    line("  unmatched", count_text(messages->unmatched_sends) + " sends, " +
                            count_text(messages->unmatched_receives) + " receives");
    line("  too early", count_text(messages->clock_violations) + " receives end before their send starts" +
                            (messages->clock_violations == 0
                                 ? ""
                                 : ", by up to " + duration_text(to_seconds(messages->largest_violation))));
  }
  line("bytes", count_text(bytes_of(inventory, false) + bytes_of(inventory, true)));
  for (const bool timing : {false, true}) {
    line(timing ? "  timing" : "  structure", count_text(bytes_of(inventory, timing)));
    for (const Inventory::Part& part : inventory.parts) {
      if (part.is_timing == timing) line("    " + part.name, count_text(part.bytes));
    }
  }
}

void write_json(std::ostream& out, const Inventory& inventory) {
  const Definitions& definitions = inventory.definitions;
  Json parts = Json::object();
  for (const Inventory::Part& part : inventory.parts) parts[part.name] = part.bytes;
  const std::uint64_t structure = bytes_of(inventory, false);
  const std::uint64_t timing = bytes_of(inventory, true);
  Json json{{"file", inventory.path.string()},
            {"format", inventory.format},
            {"format_version", inventory.format_version ? Json(*inventory.format_version) : Json()},
            {"command", definitions.run.command},
            {"complete", definitions.run.complete},
            {"warnings", definitions.run.warnings},
            {"ranks", definitions.processes.size()},
            {"threads", definitions.locations.size()},
            {"seconds", to_seconds(definitions.wall_time())},
            {"events", definitions.event_count()},
            {"counters", definitions.counters},
            {"timing", inventory.timing},
            {"bytes", {{"structure", structure}, {"timing", timing}, {"total", structure + timing}}},
            {"parts", parts}};
  if (const auto& messages = inventory.messages) {
    json["messages"] = {{"matched", messages->matched},
                        {"unmatched_sends", messages->unmatched_sends},
                        {"unmatched_receives", messages->unmatched_receives},
                        {"clock_violations", messages->clock_violations},
                        {"largest_violation_seconds", to_seconds(messages->largest_violation)}};
  }
  write_object(out, json);
}

}  // namespace tracefold
