#include "analysis/import.hpp"

#include <numeric>
#include <unordered_map>

#include "compression/folder.hpp"
#include "compression/merge.hpp"
#include "format/tfold/writer.hpp"
#include "model/progress.hpp"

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

std::vector<std::uint32_t> counting_to(std::size_t size) {
  std::vector<std::uint32_t> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// `feed` gives the run's ids. The processes in `definitions` get their communicators.
void fold_and_write(Definitions& definitions, const EventFeed& feed, TimingMode timing,
                    const std::filesystem::path& path) {
  FoldedTrace trace;
  for (std::uint32_t index = 0; index < definitions.locations.size(); ++index) {
    const Location& location = definitions.locations[index];
    const std::size_t counters = location.has_counters ? definitions.counters.size() : 0;
    Folder folder{counters, [](RegionId /*region*/) { return false; }};
    CommNumbering numbering{definitions.processes[location.rank], folder};
    feed(index, numbering);
    merge(trace,
          folder.finish(
              definitions,
              {index, counting_to(definitions.regions.size()), {kUnknownSite}, counting_to(counters)}));
  }
  SoloTeam team;
  tfold::write(path, team, definitions, std::move(trace), timing, feed);
}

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
  fold_and_write(definitions, feed, timing, path);
}

}  // namespace tracefold
