#include "analysis/export/cube_export.hpp"

#include "analysis/files/headroom.hpp"
#include "analysis/report/reading.hpp"
#include "format/cube/writer.hpp"
#include "format/tfold/reader.hpp"
#include "model/support/progress.hpp"

namespace tracefold {
namespace {

std::vector<Profile> profiles_from_events(EventSource& source) {
  Progress progress{"exporting", source.definitions().event_count()};
  std::vector<Profile> profiles;
  for (std::uint32_t location = 0; location < source.definitions().locations.size(); ++location) {
    ProfileBuilder builder{source.definitions().counters.size()};
    ProgressSink counted{progress, builder};
    source.read(location, counted);
    profiles.push_back(builder.profile());
  }
  return profiles;
}

}  // namespace

std::vector<std::string> export_cube(const OpenTrace& trace, const std::filesystem::path& path) {
  Definitions definitions = trace.events->definitions();
  std::vector<std::string> warnings;
  const auto* folded = dynamic_cast<const tfold::Reader*>(trace.events.get());
  const bool from_histograms = folded != nullptr && folded->timing() != TimingMode{true, 0};
  if (folded != nullptr) {
    const auto cells = static_cast<double>(folded->profile().tree().size()) *
                       static_cast<double>(definitions.locations.size());
    constexpr double kBytesOfCell = sizeof(PathId) + sizeof(PathTotals);
    naming_file(trace.file.path, [&] { require_memory(cells * kBytesOfCell, "a profile of each thread"); });
  }
  if (from_histograms) {
    warnings.push_back(std::string{reporting::kDealtOutWarning} + " from histograms");
    definitions.run.warnings.push_back(warnings.back());
  }
  const std::vector<Profile> profiles =
      from_histograms ? folded->location_profiles() : profiles_from_events(*trace.events);
  SoloTeam team;
  cube::write(path, team, definitions, profiles);
  return warnings;
}

}  // namespace tracefold
