#include "analysis/flows/perfetto_export.hpp"

#include "analysis/export/metrics_excerpt.hpp"
#include "analysis/files/headroom.hpp"
#include "analysis/flows/linked_trace.hpp"
#include "format/perfetto/writer.hpp"

namespace tracefold {

std::vector<std::string> export_perfetto(const OpenTrace& trace, const Selection& selection,
                                         const std::filesystem::path& path) {
  const Definitions& source = trace.events->definitions();
  constexpr double kShortestRecord = 20;  // Not every event has one.
  naming_file(trace.file.path, [&] {
    require_disk(path.parent_path(),
                 static_cast<double>(events_to_read(source, selection, selection.from, selection.to)),
                 kShortestRecord);
  });
  LinkedTrace linked{trace, selection, path.parent_path()};
  Definitions definitions = linked.definitions();
  definitions.run = source.run;
  definitions.metrics = metrics_within(source, selection);
  for (const std::string& warning : linked.warnings()) definitions.run.warnings.push_back(warning);

  perfetto::Writer writer{path, definitions, source.global_begin()};
  Progress progress{"exporting", definitions.event_count()};
  for (std::uint32_t location = 0; location < definitions.locations.size(); ++location) {
    if (!linked.has_content(location)) continue;
    writer.start_location(location);
    linked.read(location, progress, [&writer](const Event& event, const MessageLink* link) {
      writer.add(event);
      if (link != nullptr) writer.add(event.time, *link);
    });
  }
  writer.finish();
  return linked.warnings();
}

}  // namespace tracefold
