#include "analysis/export/cube_export.hpp"

#include "format/cube/writer.hpp"
#include "model/progress.hpp"

namespace tracefold {
namespace {

Profile profile_of_location(EventSource& source, std::uint32_t location, Progress& progress) {
  ProfileBuilder builder{source.definitions().counters.size()};
  ProgressSink counted{progress, builder};
  source.read(location, counted);
  return builder.profile();
}

}  // namespace

std::vector<std::string> export_cube(const OpenTrace& trace, const std::filesystem::path& path) {
  Definitions definitions = trace.events->definitions();
  std::vector<std::string> warnings;
  if (!trace.events->has_timestamps()) {
    warnings.emplace_back("each thread's share of the totals is estimated from histograms");
    definitions.run.warnings.push_back(warnings.back());
  }
  Progress progress{"exporting", definitions.event_count()};
  std::vector<Profile> profiles;
  for (std::uint32_t location = 0; location < definitions.locations.size(); ++location)
    profiles.push_back(profile_of_location(*trace.events, location, progress));
  SoloTeam team;
  cube::write(path, team, definitions, profiles);
  return warnings;
}

}  // namespace tracefold
