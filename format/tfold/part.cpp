#include "format/tfold/part.hpp"

#include "compression/merge.hpp"
#include "format/tfold/graph_codec.hpp"
#include "format/tfold/packet.hpp"
#include "format/tfold/series.hpp"
#include "model/heap_trim.hpp"

namespace tracefold::tfold {
namespace {

/// The numbers are stored in files. The first two have all locations, and are counted from the loops.
enum class PartForm : std::uint8_t { Whole, WholeWithoutHistograms, Listed, Stretch };

/// Up to this many, a reader rebuilds the histograms in a fraction of a second. Beyond it, they are a small
/// share of the file.
constexpr std::uint64_t kMostEventsToRebuild = std::uint64_t{1} << 22U;

PartForm form_for(const FoldedTrace& trace, TimingMode timing, bool is_only_part) {
  if (trace.is_stretch) return PartForm::Stretch;
  if (!is_only_part || !can_be_counted_from_loops(trace)) return PartForm::Listed;
  std::uint64_t events = 0;
  for (const FoldedTrace::Member& member : trace.members) events += member.events;
  return timing.keeps_timestamps && events <= kMostEventsToRebuild ? PartForm::WholeWithoutHistograms
                                                                   : PartForm::Whole;
}

StatisticsForm statistics_form(PartForm form) {
  return {form < PartForm::Listed, form != PartForm::WholeWithoutHistograms};
}

Bytes encode_members(const FoldedTrace& trace) {
  PacketWriter out;
  Values locations;
  Values events;
  for (const FoldedTrace::Member& member : trace.members) {
    locations.push_back(member.location);
    events.push_back(static_cast<std::int64_t>(member.events));
  }
  out.put(Slot::Count, trace.members.size() - 1);
  out.put(Slot::Count, trace.reopened);
  SeriesHistory history;
  put_series(out, &history, locations, 0);
  put_series(out, &history, events, 1);
  return out.finish();
}

void decode_members(ByteSpan bytes, std::size_t location_count, FoldedTrace& trace) {
  PacketReader in{bytes};
  const std::size_t count =
      1 + in.get_index(Slot::Count, trace.is_stretch ? 1 : location_count, "a count of locations");
  trace.reopened = in.get_index(Slot::Count, trace.is_stretch ? kNone : 1, "a count of calls");
  SeriesHistory history;
  const Values locations = get_series(in, &history, count, 0);
  const Values events = get_series(in, &history, count, 1);
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0 && locations[i] <= locations[i - 1]) throw Error{"a list of locations is out of order"};
    trace.members.push_back({NumberSource::in_range(locations[i], location_count, "a location"),
                             static_cast<std::uint64_t>(events[i])});
  }
  in.finish();
}

}  // namespace

Bytes part_sections(FoldedTrace trace, const Definitions& definitions, TimingMode timing, bool is_only_part) {
  seal(trace, definitions.regions);
  const PartForm form = form_for(trace, timing, is_only_part);
  ByteWriter graph;
  graph.number(static_cast<std::uint64_t>(form));
  if (form >= PartForm::Listed) graph.blob(encode_members(trace));
  PacketWriter graph_numbers{!trace.is_stretch};
  PacketWriter statistics_numbers{!trace.is_stretch};
  encode_graph(graph_numbers, trace, definitions);
  encode_statistics(statistics_numbers, trace, statistics_form(form));
  // Coding takes megabytes of its own.
  trace = {};
  release_freed_memory();
  graph.raw(graph_numbers.finish());
  const Bytes statistics = statistics_numbers.finish();
  ByteWriter sections;
  put_section(sections, SectionKind::Graph, graph.bytes());
  put_section(sections, SectionKind::Statistics, statistics);
  return sections.take();
}

Part::Part(const Section& graph, const Section& statistics, std::size_t locations) : statistics_{statistics} {
  ByteReader in{graph.open()};
  const auto form =
      static_cast<PartForm>(in.index(static_cast<std::size_t>(PartForm::Stretch) + 1, "a part's form"));
  form_ = statistics_form(form);
  head_.is_stretch = form == PartForm::Stretch;
  if (form >= PartForm::Listed) decode_members(in.blob(), locations, head_);
  for (std::uint32_t location = 0; form < PartForm::Listed && location < locations; ++location)
    head_.members.push_back({location});
  graph_ = in.raw(in.remaining());
}

FoldedTrace Part::decode(const Definitions& definitions) const {
  FoldedTrace trace = head_;
  decode_graph(graph_, definitions, trace);
  decode_statistics(statistics_.open(), form_, definitions.counters.size(), trace);
  return trace;
}

}  // namespace tracefold::tfold
