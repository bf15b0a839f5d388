#include "format/otf2/reader.hpp"

#include <map>

#include "format/file.hpp"
#include "format/otf2/archive_facts.hpp"
#include "format/otf2/event_reader.hpp"
#include "model/progress.hpp"

namespace tracefold::otf2 {
namespace {

class LocationSurvey final : public EventSink {
 public:
  explicit LocationSurvey(Location& location) : location_{location} {}

  void consume(std::span<const Event> events) override {
    if (events.empty()) return;
    if (location_.events == 0) location_.begin = events.front().time;
    location_.events += events.size();
    location_.duration = events.back().time - location_.begin;
  }

 private:
  Location& location_;
};

class Reader final : public EventSource {
 public:
  Reader(std::filesystem::path anchor, Detail detail) : anchor_{std::move(anchor)}, detail_{detail} {
    naming_file(anchor_, [this] { open_archive(); });
    survey();
    conclude();
  }

  [[nodiscard]] const Definitions& definitions() const override { return archive_.definitions; }
  [[nodiscard]] bool has_timestamps() const override { return true; }
  void read(std::uint32_t location, EventSink& sink) override { read_location(location, sink); }

 private:
  void open_archive() {
    reader_.reset(checked(OTF2_Reader_Open(anchor_.c_str()), "opening the archive"));
    check(OTF2_Reader_SetSerialCollectiveCallbacks(reader_.get()), "opening the archive");
    archive_ = read_global_definitions(reader_.get());
    read_facts(reader_.get(), archive_);
    for (const Origin::Location& location : archive_.origin.locations)
      check(OTF2_Reader_SelectLocation(reader_.get(), location.id), "opening the archive");
    check(OTF2_Reader_OpenDefFiles(reader_.get()), "opening the definition files");
    check(OTF2_Reader_OpenEvtFiles(reader_.get()), "opening the event files");
    for (const Origin::Location& location : archive_.origin.locations) read_local_definitions(location.id);
  }

  void survey() {
    std::vector<Location>& locations = archive_.definitions.locations;
    notes_.resize(locations.size());
    std::uint64_t records = 0;
    for (const auto& [id, location] : archive_.raw.locations) records += location.records;
    Progress progress{"reading", records};
    std::size_t fine_bytes = 0;
    for (std::uint32_t index = 0; index < locations.size(); ++index) {
      LocationSurvey survey{locations[index]};
      ProgressSink counted{progress, survey};
      read_location(index, counted);
      notes_[index].is_complete = true;
      locations[index].has_counters = !notes_[index].first_counters.empty();
      Bytes& fine_ticks = archive_.origin.locations[index].fine_ticks;
      if ((fine_bytes += fine_ticks.size()) <= kMostFineTickBytes) continue;
      fine_ticks = Bytes{};
      archive_.raw.losses.add(Losses::kChanges, "times rounded down to the nanosecond",
                              locations[index].events);
    }
  }

  void conclude() {
    Definitions& definitions = archive_.definitions;
    RunFacts& run = definitions.run;
    const RawDefinitions::Clock& clock = archive_.raw.clock;
    if (run.command.empty()) run.command = {definitions.regions[archive_.program].canonical_name};
    if (clock.realtime != OTF2_UNDEFINED_TIMESTAMP)
      run.started_at = clock.realtime + definitions.locations.front().begin -
                       TickRate{clock.resolution}.to_nanoseconds(clock.offset);
    std::uint64_t overlaps = 0;
    for (const LocationNotes& notes : notes_) overlaps += notes.overlaps;
    if (overlaps > 0)
      warn("some regions are not nested (" + std::to_string(overlaps) +
           "); each counts until the region around it ends");
    if (detail_ != Detail::Records) return;
    count_side_files();
    for (const std::string& warning : archive_.raw.losses.warnings()) warn(warning);
    definitions.origin = archive_.origin;
    definitions.origin->first_tick = clock.offset;
    definitions.origin->last_tick = clock.offset + clock.length;
  }

  /// An archive that Tracefold wrote may have it already.
  void warn(const std::string& text) {
    std::vector<std::string>& warnings = archive_.definitions.run.warnings;
    if (std::ranges::find(warnings, text) == warnings.end()) warnings.push_back(text);
  }

  void count_side_files() {
    Losses& losses = archive_.raw.losses;
    std::uint32_t count = 0;
    if (OTF2_Reader_GetNumberOfSnapshots(reader_.get(), &count) == OTF2_SUCCESS && count > 0)
      losses.add(Losses::kDefinitions, "snapshots", count);
    if (OTF2_Reader_GetNumberOfThumbnails(reader_.get(), &count) == OTF2_SUCCESS && count > 0)
      losses.add(Losses::kDefinitions, "thumbnails", count);
    if (std::filesystem::exists(std::filesystem::path{anchor_}.replace_extension(".marker")))
      losses.add(Losses::kDefinitions, "file of markers");
  }

  /// They hold the clock offsets and id mappings, which the library then applies by itself.
  void read_local_definitions(OTF2_LocationRef location) {
    OTF2_DefReader* local = OTF2_Reader_GetDefReader(reader_.get(), location);
    const auto file =
        std::filesystem::path{anchor_}.replace_extension() / (std::to_string(location) + ".def");
    if (local == nullptr && !std::filesystem::exists(file)) return ErrorCapture::forget();
    checked(local, "opening a location's definitions");
    std::uint64_t count = 0;
    check(OTF2_Reader_ReadAllLocalDefinitions(reader_.get(), local, &count),
          "reading a location's definitions");
    check(OTF2_Reader_CloseDefReader(reader_.get(), local), "closing a definition file");
  }

  /// The sink may throw to stop early, and the location can still be read again.
  void read_location(std::uint32_t location, EventSink& sink) {
    naming_file(anchor_, [&] {
      const OTF2_LocationRef id = archive_.origin.locations[location].id;
      const auto close = [this](OTF2_EvtReader* events) {
        OTF2_Reader_CloseEvtReader(reader_.get(), events);
        ErrorCapture::forget();
      };
      const std::unique_ptr<OTF2_EvtReader, decltype(close)> events{
          checked(OTF2_Reader_GetEvtReader(reader_.get(), id), "opening an event file"), close};
      const LocationReading reading{archive_, location, detail_, notes_[location],
                                    writes_[archive_.definitions.locations[location].rank]};
      if (read_events(reader_.get(), events.get(), reading, sink) < archive_.raw.locations[id].records)
        throw Error{"the event file of location " + std::to_string(id) + " is cut short"};
    });
  }

  std::filesystem::path anchor_;
  Detail detail_;
  ErrorCapture capture_;
  std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)> reader_{nullptr, OTF2_Reader_Close};
  ArchiveDefinitions archive_;
  std::vector<LocationNotes> notes_;
  std::map<std::uint32_t, UnfinishedWrites> writes_;  ///< By rank.
};

}  // namespace

std::unique_ptr<EventSource> open(const std::filesystem::path& anchor, Detail detail) {
  return std::make_unique<Reader>(anchor, detail);
}

}  // namespace tracefold::otf2
