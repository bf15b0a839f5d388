#include "format/otf2/reader.hpp"

#include <map>

#include "format/file.hpp"
#include "format/otf2/event_reader.hpp"

namespace tracefold::otf2 {
namespace {

class LocationSurvey final : public EventSink {
 public:
  explicit LocationSurvey(Location& location) : location_{location} {}

  void consume(std::span<const Event> events) override {
    if (events.empty()) return;
    if (location_.events == 0) {
      location_.begin = events.front().time;
      location_.has_counters = events.front().size != 0;
    }
    location_.events += events.size();
    location_.duration = events.back().time - location_.begin;
  }

 private:
  Location& location_;
};

class Reader final : public EventSource {
 public:
  explicit Reader(std::filesystem::path anchor) : anchor_{std::move(anchor)} {
    naming_file(anchor_, [this] { open_archive(); });
    for (std::uint32_t index = 0; index < archive_.location_refs.size(); ++index) {
      LocationSurvey survey{archive_.definitions.locations[index]};
      read_location(index, survey);
    }
  }

  [[nodiscard]] const Definitions& definitions() const override { return archive_.definitions; }
  [[nodiscard]] bool has_timestamps() const override { return true; }
  void read(std::uint32_t location, EventSink& sink) override { read_location(location, sink); }

 private:
  void open_archive() {
    reader_.reset(checked(OTF2_Reader_Open(anchor_.c_str()), "opening the archive"));
    check(OTF2_Reader_SetSerialCollectiveCallbacks(reader_.get()), "opening the archive");
    archive_ = read_global_definitions(reader_.get());
    for (const OTF2_LocationRef location : archive_.location_refs)
      check(OTF2_Reader_SelectLocation(reader_.get(), location), "opening the archive");
    check(OTF2_Reader_OpenDefFiles(reader_.get()), "opening the definition files");
    check(OTF2_Reader_OpenEvtFiles(reader_.get()), "opening the event files");
    for (const OTF2_LocationRef location : archive_.location_refs) read_local_definitions(location);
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

  void read_location(std::uint32_t location, EventSink& sink) {
    naming_file(anchor_, [&] {
      OTF2_EvtReader* events = checked(
          OTF2_Reader_GetEvtReader(reader_.get(), archive_.location_refs[location]), "opening an event file");
      const std::uint64_t records = read_events(reader_.get(), events, archive_,
                                                writes_[archive_.definitions.locations[location].rank], sink);
      if (records < archive_.record_counts[location]) {
        throw Error{"the event file of location " + std::to_string(archive_.location_refs[location]) +
                    " is cut short"};
      }
      check(OTF2_Reader_CloseEvtReader(reader_.get(), events), "closing an event file");
    });
  }

  std::filesystem::path anchor_;
  ErrorCapture capture_;
  std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)> reader_{nullptr, OTF2_Reader_Close};
  ArchiveDefinitions archive_;
  std::map<std::uint32_t, UnfinishedWrites> writes_;  ///< By rank.
};

}  // namespace

std::unique_ptr<EventSource> open(const std::filesystem::path& anchor) {
  return std::make_unique<Reader>(anchor);
}

}  // namespace tracefold::otf2
