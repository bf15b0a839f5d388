#include "format/otf2/reader.hpp"

#include <fmt/format.h>

#include <map>

#include "format/file.hpp"
#include "format/otf2/archive_facts.hpp"
#include "format/otf2/event_reader.hpp"
#include "format/otf2/inspection.hpp"
#include "model/file_ledger.hpp"
#include "model/support/progress.hpp"

namespace tracefold::otf2 {
namespace {

class LocationSurvey final : public EventSink {
 public:
  LocationSurvey(Location& location, FileLedger& files) : location_{location}, files_{files} {
    files.start_thread();
  }

  void consume(std::span<const Event> events) override {
    if (events.empty()) return;
    if (location_.events == 0) location_.begin = events.front().time;
    location_.events += events.size();
    location_.duration = events.back().time - location_.begin;
    for (const Event& event : events) {
      if (event.kind == EventKind::Enter) entered_.push_back(event.time);
      if (event.kind == EventKind::Leave) entered_.pop_back();
      if (is_about_file(event.kind)) files_.note(event, entered_.back());
    }
  }

 private:
  Location& location_;
  FileLedger& files_;
  std::vector<Nanoseconds> entered_;
};

struct EventReaderCloser {
  OTF2_Reader* reader;
  void operator()(OTF2_EvtReader* events) const {
    OTF2_Reader_CloseEvtReader(reader, events);
    ErrorCapture::forget();
  }
};
using OpenEvents = std::unique_ptr<OTF2_EvtReader, EventReaderCloser>;

class PumpedBatches final : public EventBatches, private EventSink {
 public:
  PumpedBatches(OpenEvents file, const LocationReading& reading)
      : file_{std::move(file)}, pump_{file_.get_deleter().reader, file_.get(), reading, *this} {}

  std::span<const Event> next() override {
    constexpr std::uint64_t kRecordsAtOnce = 128;
    events_.clear();
    values_.clear();
    while (has_more_ && events_.empty()) has_more_ = pump_.pump(kRecordsAtOnce);
    const std::int64_t* values = values_.data();
    for (Event& event : events_) event.data = std::exchange(values, values + event.size);
    return events_;
  }

 private:
  void consume(std::span<const Event> events) override {
    events_.insert(events_.end(), events.begin(), events.end());
    for (const Event& event : events) values_.insert(values_.end(), event.data, event.data + event.size);
  }

  OpenEvents file_;
  RecordPump pump_;
  bool has_more_ = true;
  std::vector<Event> events_;
  std::vector<std::int64_t> values_;
};

class Reader final : public EventSource {
 public:
  Reader(const std::filesystem::path& anchor, Detail detail) : inspection_{anchor}, detail_{detail} {
    open_archive();
    survey();
    conclude();
  }

  [[nodiscard]] const Definitions& definitions() const override { return archive_.definitions; }
  [[nodiscard]] bool has_timestamps() const override { return true; }
  void read(std::uint32_t location, EventSink& sink) override { read_location(location, sink); }
  std::unique_ptr<EventBatches> batches_of(std::uint32_t location) override {
    return std::make_unique<PumpedBatches>(open_events(location), reading_of(location));
  }

 private:
  void open_archive() {
    naming_file(anchor_.path, [this] {
      reader_.reset(checked(OTF2_Reader_Open(anchor_.path.c_str()), "opening the archive"));
      check(OTF2_Reader_SetSerialCollectiveCallbacks(reader_.get()), "opening the archive");
    });
    archive_ =
        naming_file(anchor_.global_definitions(), [this] { return read_global_definitions(reader_.get()); });
    naming_file(anchor_.path, [this] {
      if (archive_.raw.locations.size() != anchor_.locations)
        throw Error{fmt::format("it announces {} locations, but {} defines {}", anchor_.locations,
                                anchor_.global_definitions().string(), archive_.raw.locations.size())};
      read_facts(reader_.get(), archive_);
      for (const Origin::Location& location : archive_.origin.locations)
        check(OTF2_Reader_SelectLocation(reader_.get(), location.id), "opening the archive");
      check(OTF2_Reader_OpenDefFiles(reader_.get()), "opening the definition files");
      check(OTF2_Reader_OpenEvtFiles(reader_.get()), "opening the event files");
    });
    for (const Origin::Location& location : archive_.origin.locations) {
      if (inspection_.check_location(location.id))
        naming_file(anchor_.local_definitions(location.id), [&] { read_local_definitions(location.id); });
    }
    for (const std::string& warning : inspection_.warnings()) warn(warning);
  }

  void survey() {
    std::vector<Location>& locations = archive_.definitions.locations;
    notes_.resize(locations.size());
    std::uint64_t records = 0;
    for (const auto& [id, location] : archive_.raw.locations) records += location.records;
    Progress progress{"reading", records};
    std::size_t fine_bytes = 0;
    std::vector<FileLedger> files(archive_.definitions.processes.size());
    for (std::uint32_t index = 0; index < locations.size(); ++index) {
      LocationSurvey survey{locations[index], files[locations[index].rank]};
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
    archive_.definitions.run.files = FileLedger::totals_of(files, archive_.definitions);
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
    warn_of_doubts();
    if (detail_ != Detail::Records) return;
    count_side_files();
    for (const std::string& warning : archive_.raw.losses.warnings()) warn(warning);
    definitions.origin = archive_.origin;
    definitions.origin->first_tick = clock.offset;
    definitions.origin->last_tick = clock.offset + clock.length;
  }

  /// Of what a tool's mistake explains as well as damage does. Each kind names the first file that has it.
  void warn_of_doubts() {
    const auto warn_of = [this](const auto& has_it, const std::string& text) {
      const auto found = std::ranges::find_if(notes_, has_it);
      if (found == notes_.end()) return;
      const auto index = static_cast<std::size_t>(found - notes_.begin());
      warn(anchor_.events(archive_.origin.locations[index].id).string() + ": " + text);
    };
    warn_of(&LocationNotes::has_extra_records, "it has more records than the definitions announce");
    warn_of(&LocationNotes::has_stray_times, "it has times far outside the run's, so it may be damaged");
    warn_of(&LocationNotes::has_stray_messages,
            "messages on a communicator that is not defined are left out");
    warn_of(&LocationNotes::has_unknown_records,
            "records of an unknown kind are left out; " +
                (anchor_.is_newer ? "they need OTF2 " + anchor_.version : "it may be damaged"));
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
    if (std::filesystem::exists(std::filesystem::path{anchor_.path}.replace_extension(".marker")))
      losses.add(Losses::kDefinitions, "file of markers");
  }

  /// They hold the clock offsets and id mappings, which the library then applies by itself.
  void read_local_definitions(OTF2_LocationRef location) {
    OTF2_DefReader* local = OTF2_Reader_GetDefReader(reader_.get(), location);
    if (local == nullptr && !anchor_.has_plain_files) return ErrorCapture::forget();
    checked(local, "opening a location's definitions");
    std::uint64_t count = 0;
    check(OTF2_Reader_ReadAllLocalDefinitions(reader_.get(), local, &count),
          "reading a location's definitions");
    check(OTF2_Reader_CloseDefReader(reader_.get(), local), "closing a definition file");
  }

  OpenEvents open_events(std::uint32_t location) {
    return {checked(OTF2_Reader_GetEvtReader(reader_.get(), archive_.origin.locations[location].id),
                    "opening an event file"),
            {reader_.get()}};
  }

  LocationReading reading_of(std::uint32_t location) {
    return {archive_, location, detail_, notes_[location],
            writes_[archive_.definitions.locations[location].rank]};
  }

  /// The sink may throw to stop early, and the location can still be read again.
  void read_location(std::uint32_t location, EventSink& sink) {
    const OTF2_LocationRef id = archive_.origin.locations[location].id;
    naming_file(anchor_.events(id), [&] {
      const OpenEvents events = open_events(location);
      RecordPump pump{reader_.get(), events.get(), reading_of(location), sink};
      pump.pump();
      const std::uint64_t records = pump.records();
      const std::uint64_t announced = archive_.raw.locations[id].records;
      if (records < announced)
        throw Error{fmt::format("it has {} records, but {} announces {}", records,
                                anchor_.global_definitions().string(), announced)};
      // A tool that does not count announces 0 or, as EZTrace does, 2. Its span of the run is no better.
      const bool is_counted = announced > 2;
      notes_[location].has_extra_records = is_counted && records > announced;
      notes_[location].has_stray_times &= is_counted;
    });
  }

  Inspection inspection_;
  const Anchor& anchor_ = inspection_.anchor();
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
