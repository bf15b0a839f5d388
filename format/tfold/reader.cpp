#include "format/tfold/reader.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "compression/folded_profile.hpp"
#include "compression/online_histogram.hpp"
#include "compression/timing_groups.hpp"
#include "format/tfold/definitions_codec.hpp"
#include "format/tfold/event_cursor.hpp"
#include "format/tfold/label_codec.hpp"
#include "format/tfold/rhythm_codec.hpp"
#include "format/tfold/run_codec.hpp"

namespace tracefold::tfold {
namespace {

FoldedTrace with_rebuilt_histograms(const Reader& reader, const FoldedTrace& bare) {
  std::map<const Edge*, Variants<Histogram>> timings;
  const RunLength length{reader.definitions().wall_time(), reader.definitions().locations.front().mpi_span};
  Nanoseconds all_time = 0;
  for (const auto& [location, events] : bare.members) {
    EventCursor cursor{reader, location};
    const std::span<const Walker::Exit> exits = cursor.expander().walker().exits();
    std::vector<OnlineHistogram> deltas(exits.size());
    Nanoseconds time = reader.definitions().locations[location].begin;
    Event event;
    for (std::uint64_t left = events; left > 0 && cursor.next(event); --left)
      deltas[cursor.expander().exit()].add(event.time - std::exchange(time, event.time));
    all_time = limits::add_time(all_time, time - reader.definitions().locations[location].begin);
    for (std::size_t exit = 0; exit < exits.size(); ++exit) {
      merge_timing(timings[exits[exit].edge],
                   Variants<Histogram>::of(location, deltas[exit].finish(location)), length);
    }
  }
  FoldedTrace trace = bare;
  std::vector<const Edge*> sources;
  for_each_edge(bare, [&](const FlowNode& /*node*/, const Step& /*step*/, const Edge& edge) {
    sources.push_back(&edge);
  });
  auto source = sources.begin();
  for_each_edge(trace, [&](const FlowNode& /*node*/, const Step& /*step*/, Edge& edge) {
    if (auto timing = timings.extract(*source++)) edge.timing = std::move(timing.mapped());
  });
  return trace;
}

class CursorBatches final : public EventBatches {
 public:
  CursorBatches(const Reader& reader, std::uint32_t location) : cursor_{reader, location} {}
  std::span<const Event> next() override { return cursor_.read_batch(batch_); }

 private:
  EventCursor cursor_;
  EventCursor::Batch batch_;
};

}  // namespace

Reader::Reader(std::filesystem::path path, std::uint64_t unfolded_for_free)
    : path_{std::move(path)}, file_{path_} {
  naming_file(path_, [&] { load(unfolded_for_free); });
}

ByteSpan Reader::open_only(SectionKind kind) const {
  if (std::ranges::count(sections_, kind, &Section::kind) != 1) {
    throw Error{"the file is damaged (it needs one " + std::string{name_of(kind)} + " section)"};
  }
  return std::ranges::find(sections_, kind, &Section::kind)->open();
}

void Reader::load(std::uint64_t for_free) {
  sections_ = list_sections(file_.bytes());
  const ByteSpan definitions = open_only(SectionKind::Definitions);
  const ByteSpan run = open_only(SectionKind::Run);
  Allowance allowance{definitions.size(), for_free};
  definitions_ = decode_definitions(definitions, allowance);
  allowance = Allowance{run.size(), for_free};
  timing_ = decode_run(run, definitions_, allowance);
  shelves_.resize(definitions_.locations.size());
  const std::uint64_t for_labels = for_free;
  // Or else a file of many parts could ask for that much time again with each.
  if (std::ranges::count(sections_, SectionKind::Graph, &Section::kind) > 1) for_free = 0;
  for (std::size_t index = 0; index < sections_.size(); ++index) {
    const Section& section = sections_[index];
    if (section.kind == SectionKind::Timestamps) add_timestamps(section);
    if (section.kind == SectionKind::Rhythms)
      rhythms_ = decode_rhythms(open_only(section.kind), definitions_);
    if (section.kind == SectionKind::Labels) {
      allowance = Allowance{section.unchecked_content.size(), for_labels};
      decode_labels(open_only(section.kind), definitions_, allowance);
    }
    if (section.kind == SectionKind::Metrics)
      definitions_.metrics = unpack_metrics(open_only(section.kind), definitions_.processes.size());
    if (section.kind > SectionKind::Metrics) static_cast<void>(section.open());
    if (section.kind != SectionKind::Graph) continue;
    if (index + 1 == sections_.size() || sections_[index + 1].kind != SectionKind::Statistics)
      throw Error{"the file is damaged (a graph has no statistics)"};
    add_part(section, sections_[index + 1], for_free);
  }
  check_shelves();
}

void Reader::check_shelves() const {
  constexpr const char* kMisfit = "the file is damaged (a thread's timestamps do not fit its events)";
  std::uint64_t all_events = 0;
  for (std::size_t location = 0; location < shelves_.size(); ++location) {
    const Shelf& shelf = shelves_[location];
    if (shelf.parts.empty()) throw Error{"the file is damaged (a thread is missing)"};
    std::uint64_t end = definitions_.locations[location].events;
    all_events = limits::add_all_events(all_events, end);
    if (!has_timestamps()) continue;
    for (auto block = shelf.timestamps.rbegin(); block != shelf.timestamps.rend(); ++block) {
      const std::uint64_t first = block->header.first_event;
      if (first >= end || end - first > limits::kEventsOfBlock) throw Error{kMisfit};
      end = first;
    }
    if (end != 0) throw Error{kMisfit};
  }
}

void Reader::add_part(const Section& graph, const Section& statistics, std::uint64_t for_free) {
  const auto index = static_cast<std::uint32_t>(parts_.size());
  const Part& added = parts_.emplace_back(graph, statistics, shelves_.size(), for_free);
  if (index > 0 && (added.form().is_counted_from_loops || parts_.front().form().is_counted_from_loops))
    throw Error{"the file is damaged (a part with all events is not the only one)"};
  if (!added.form().has_histograms && !has_timestamps()) throw Error{"the file is damaged (it has no times)"};
  decoded_.emplace_back();
  if (added.form().is_counted_from_loops)
    decoded_.back() = latest_ = std::make_shared<const FoldedTrace>(added.decode(definitions_));
  for (const auto& [location, events] :
       added.form().is_counted_from_loops ? latest_->members : added.members()) {
    shelves_[location].parts.push_back(index);
    std::uint64_t& own = definitions_.locations[location].events;
    own = limits::add_events(own, events);
  }
}

void Reader::add_timestamps(const Section& section) {
  ByteReader in{section.unchecked_content};
  const TimestampHeader header = TimestampHeader::get(in);
  if (header.location >= shelves_.size())
    throw Error{"the timestamps section is damaged (it names no thread)"};
  shelves_[header.location].timestamps.push_back({header, &section});
}

void Reader::verify() const {
  naming_file(path_, [this] {
    for (const Section& section : sections_) static_cast<void>(section.open());
  });
}

std::shared_ptr<const FoldedTrace> Reader::part(std::size_t index) const {
  static std::mutex mutex;  // The threads of a replay share a reader.
  const std::scoped_lock lock{mutex};
  latest_ = decoded_[index].lock();
  if (!latest_)
    decoded_[index] = latest_ = std::make_shared<const FoldedTrace>(parts_[index].decode(definitions_));
  return latest_;
}

std::shared_ptr<const FoldedTrace> Reader::part_with_histograms(std::size_t index) const {
  if (parts_[index].form().has_histograms) return part(index);
  if (!rebuilt_) rebuilt_ = std::make_shared<const FoldedTrace>(with_rebuilt_histograms(*this, *part(index)));
  return rebuilt_;
}

Profile Reader::profile() const {
  Profile sum{definitions_.counters.size()};
  naming_file(path_, [&] {
    Nanoseconds time = 0;
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      const std::shared_ptr<const FoldedTrace> trace = part(index);
      for (const FlowNode& node : trace->nodes) time = limits::add_time(time, node.exclusive);
      sum.add(profile_of(*trace, sum.counter_count()));
    }
  });
  return sum;
}

std::vector<Profile> Reader::location_profiles() const {
  std::vector profiles(shelves_.size(), Profile{definitions_.counters.size()});
  naming_file(path_, [&] {
    for (std::size_t index = 0; index < parts_.size(); ++index)
      add_location_profiles(*part_with_histograms(index), definitions_, profiles);
  });
  return profiles;
}

void Reader::read(std::uint32_t location, EventSink& sink) {
  naming_file(path_, [&] { EventCursor{*this, location}.read_all(sink); });
}

std::unique_ptr<EventBatches> Reader::batches_of(std::uint32_t location) {
  return std::make_unique<CursorBatches>(*this, location);
}

}  // namespace tracefold::tfold
