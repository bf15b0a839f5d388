#include "analysis/files/import.hpp"

#include <numeric>
#include <unordered_map>

#include "compression/adoption.hpp"
#include "format/spool/spooled_folder.hpp"
#include "format/tfold/writer.hpp"
#include "model/support/progress.hpp"

namespace tracefold {
namespace {

/// Numbers a process's communicators in the order of their first use, so that ranks which do the same on
/// different communicators fold together.
class CommNumbering final : public EventSink {
 public:
  CommNumbering(Process& process, EventSink& sink) : ids_{process.communicators}, batcher_{sink} {
    for (std::size_t number = 0; number < ids_.size(); ++number)
      numbers_[ids_[number]] = static_cast<std::int64_t>(number);
  }

  void consume(std::span<const Event> events) override {
    for (Event event : events) {
      if (is_operation(event.kind)) {
        const std::span<const FieldSchema> schema = schema_of(event.kind).fields;
        for (std::size_t i = 0; i < schema.size(); ++i) {
          const bool is_comm = schema[i].role == FieldRole::Communicator && event.data[i] >= 0;
          fields_[i] = is_comm ? number_of(static_cast<CommId>(event.data[i])) : event.data[i];
        }
        event.data = fields_.data();
      }
      batcher_.add(event);
    }
    batcher_.flush();
  }

 private:
  std::int64_t number_of(CommId id) {
    const auto [entry, is_new] = numbers_.try_emplace(id, std::ssize(ids_));
    if (is_new) ids_.push_back(id);
    return entry->second;
  }

  std::vector<CommId>& ids_;
  std::unordered_map<CommId, std::int64_t> numbers_;
  std::array<std::int64_t, kMaxValues> fields_{};
  EventBatcher batcher_;
};

/// Passes a thread's events on, and measures its span and its time in MPI as the recorder does.
class SpanMeter final : public EventSink {
 public:
  SpanMeter(const std::vector<Region>& regions, Location& location, EventSink& sink)
      : regions_{regions}, location_{location}, sink_{sink} {
    location.mpi_span = location.mpi_time = location.paused = 0;
  }

  void consume(std::span<const Event> events) override {
    sink_.consume(events);
    for (const Event& event : events) {
      if (has_ended_) return;
      if (start_) location_.mpi_span = event.time - *start_;
      if (start_ && depth_ == 0) location_.paused += event.pause;
      if (!is_operation(event.kind) && regions_[event.region].paradigm == Paradigm::Mpi) pass_call(event);
    }
  }

 private:
  void pass_call(const Event& event) {
    const std::string& name = regions_[event.region].name;
    if (event.kind == EventKind::Enter) {
      if (depth_++ == 0) entered_ = event.time;
      // Without a start, the span is the thread's whole life.
      has_ended_ = start_ && name == "MPI_Finalize";
    } else if (--depth_ == 0 && (name == "MPI_Init" || name == "MPI_Init_thread")) {
      start_ = event.time;
      location_.mpi_time = location_.paused = 0;
    } else if (depth_ == 0) {
      location_.mpi_time += event.time - entered_;
    }
  }

  const std::vector<Region>& regions_;
  Location& location_;
  EventSink& sink_;
  std::optional<Nanoseconds> start_;
  bool has_ended_ = false;
  std::size_t depth_ = 0;  ///< The open MPI calls.
  Nanoseconds entered_ = 0;
};

std::vector<std::uint32_t> counting_to(std::size_t size) {
  std::vector<std::uint32_t> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Folds each location when the writer asks for it, so that only one is in memory at a time.
class LocationFolder {
 public:
  /// `feed` gives the run's ids. The processes in `definitions` get their communicators, and its
  /// locations their times in MPI.
  LocationFolder(Definitions& definitions, const EventFeed& feed, const std::filesystem::path& spool_folder)
      : definitions_{definitions}, feed_{feed}, spool_{spool_folder} {}

  std::optional<FoldedTrace> next_trace(std::uint32_t location) {
    if (!folder_ || ids_.location != location) fold(location);
    std::optional<FoldedTrace> trace = folder_ ? folder_->next_trace() : std::nullopt;
    if (trace) adopt(*trace, ids_, memberships_, definitions_.counters.size());
    return trace;
  }

 private:
  void fold(std::uint32_t index) {
    Location& location = definitions_.locations[index];
    Process& process = definitions_.processes[location.rank];
    const std::size_t counters = location.has_counters ? definitions_.counters.size() : 0;
    CommNumbering numbering{
        process, folder_.emplace(Folder::Setup{counters, [](RegionId /*region*/) { return false; }}, spool_)};
    SpanMeter meter{definitions_.regions, location, numbering};
    feed_(index, meter);
    ids_ = {index, counting_to(definitions_.regions.size()), {kUnknownSite}, counting_to(counters)};
    memberships_.clear();
    for (const CommId id : process.communicators)
      memberships_.push_back(membership_in(definitions_.communicators.at(id), location.rank));
  }

  Definitions& definitions_;
  const EventFeed& feed_;
  Spool spool_;
  std::optional<SpooledFolder> folder_;
  LocationIds ids_;
  std::vector<Membership> memberships_;
};

}  // namespace

void import_trace(EventSource& archive, TimingMode timing, const std::filesystem::path& path) {
  Definitions definitions = archive.definitions();
  if (definitions.origin && timing != TimingMode{true, 0}) definitions.origin->forget_ticks();
  for (Process& process : definitions.processes) {
    if (!definitions.communicators.empty()) process.communicators = {kWorldComm, kSelfComm};
  }
  Progress progress{"folding", definitions.event_count() * (timing.keeps_timestamps ? 2 : 1)};
  const EventFeed feed = [&](std::uint32_t location, EventSink& sink) {
    ProgressSink counted{progress, sink};
    archive.read(location, counted);
  };
  LocationFolder folder{definitions, feed, std::filesystem::absolute(path).parent_path()};
  std::vector<tfold::Recording> recordings;
  for (std::uint32_t index = 0; index < definitions.locations.size(); ++index) {
    const Location& location = definitions.locations[index];
    recordings.push_back({.location = index,
                          .begin = location.begin,
                          .has_counters = location.has_counters,
                          .next_trace = [&folder, index] { return folder.next_trace(index); },
                          .feed = std::bind_front(std::cref(feed), index)});
  }
  SoloTeam team;
  tfold::write(path, team, definitions, timing, recordings);
}

}  // namespace tracefold
