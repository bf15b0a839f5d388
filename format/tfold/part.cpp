#include "format/tfold/part.hpp"

#include "compression/merge.hpp"
#include "compression/transfer.hpp"
#include "format/tfold/graph_codec.hpp"
#include "format/tfold/packet.hpp"
#include "format/tfold/series.hpp"
#include "model/support/heap_trim.hpp"

namespace tracefold::tfold {
namespace {

/// The numbers are stored in files. The first two have all locations, and are counted from the loops.
enum class PartForm : std::uint8_t { Whole, WholeWithoutHistograms, Listed, Stretch };

PartForm form_for(const FoldedTrace& trace, TimingMode timing, bool is_only_part) {
  if (trace.is_stretch) return PartForm::Stretch;
  if (!is_only_part || !can_be_counted_from_loops(trace)) return PartForm::Listed;
  const bool rebuilds = timing.keeps_timestamps && trace.event_count() <= limits::kEventsWithoutHistograms;
  return rebuilds ? PartForm::WholeWithoutHistograms : PartForm::Whole;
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

void decode_members(ByteSpan bytes, std::size_t location_count, FoldedTrace& trace, Allowance& allowance) {
  PacketReader in{bytes, allowance};
  const std::size_t count =
      1 + in.get_index(Slot::Count, trace.is_stretch ? 1 : location_count, "a count of locations");
  trace.reopened = in.get_index(Slot::Count, trace.is_stretch ? kNone : 1, "a count of calls");
  allowance.spend(count, sizeof(FoldedTrace::Member));
  SeriesHistory history;
  const Values locations = get_series(in, &history, count, 0);
  const Values events = get_series(in, &history, count, 1);
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0 && locations[i] <= locations[i - 1]) throw Error{"a list of locations is out of order"};
    trace.members.push_back({NumberSource::in_range(locations[i], location_count, "a location"),
                             limits::add_events(0, static_cast<std::uint64_t>(events[i]))});
  }
  in.finish();
}

/// No trace unfolds to more, apart from its numbers: each member may have to go through all of it.
double ceiling_for(const FoldedTrace& trace) {
  constexpr double kCopies = 4;
  double bytes = kCopies * static_cast<double>(memory_of(trace)) * static_cast<double>(trace.members.size());
  for (const FlowNode& node : trace.nodes) {
    for (const Step& step : node.steps) {
      for (const Field& field : step.fields) bytes += static_cast<double>(memory_to_expand(field.chosen()));
    }
  }
  return bytes;
}

/// Reads what comes before the graph.
PartForm decode_head(ByteReader& in, std::size_t locations, FoldedTrace& head, Allowance& allowance) {
  const auto form =
      static_cast<PartForm>(in.index(static_cast<std::size_t>(PartForm::Stretch) + 1, "a part's form"));
  head.is_stretch = form == PartForm::Stretch;
  if (form >= PartForm::Listed) decode_members(in.blob(), locations, head, allowance);
  for (std::uint32_t location = 0; form < PartForm::Listed && location < locations; ++location)
    head.members.push_back({location});
  return form;
}

}  // namespace

Bytes part_sections(FoldedTrace trace, const Definitions& definitions, TimingMode timing, bool is_only_part) {
  seal(trace, definitions.regions);
  const PartForm form = form_for(trace, timing, is_only_part);
  ByteWriter graph;
  graph.number(static_cast<std::uint64_t>(form));
  if (form >= PartForm::Listed) graph.blob(encode_members(trace));
  const std::size_t head_size = graph.bytes().size();
  PacketWriter graph_numbers{!trace.is_stretch};
  PacketWriter statistics_numbers{!trace.is_stretch};
  encode_graph(graph_numbers, trace, definitions);
  encode_statistics(statistics_numbers, trace, statistics_form(form));
  double ceiling = ceiling_for(trace);
  const std::size_t members = trace.members.size();
  // Only rank 0 is sure to know all locations.
  const std::size_t locations = trace.members.back().location + 1;
  // Coding takes megabytes of its own.
  trace = {};
  release_freed_memory();
  graph.raw(graph_numbers.finish());
  Bytes statistics = statistics_numbers.finish();
  ceiling += ceiling_for_numbers(statistics, members) +
             ceiling_for_numbers(ByteSpan{graph.bytes()}.subspan(head_size), members);
  const Allowance granted{graph.bytes().size() + statistics.size(),
                          is_only_part ? limits::kUnfoldedForFree : 0};
  granted.pad(statistics, ceiling, [&](Allowance& allowance) {
    FoldedTrace copy;
    ByteReader in{graph.bytes()};
    decode_head(in, locations, copy, allowance);
    decode_graph(in.raw(in.remaining()), definitions, copy, allowance);
    decode_statistics(statistics, statistics_form(form), definitions.counters.size(), copy, allowance);
  });
  ByteWriter sections;
  put_section(sections, SectionKind::Graph, graph.bytes());
  put_section(sections, SectionKind::Statistics, statistics);
  return sections.take();
}

Part::Part(const Section& graph, const Section& statistics, std::size_t locations, std::uint64_t for_free)
    : statistics_{statistics} {
  ByteReader in{graph.open()};
  allowance_ = Allowance{in.remaining() + statistics.unchecked_content.size(), for_free};
  form_ = statistics_form(decode_head(in, locations, head_, allowance_));
  graph_ = in.raw(in.remaining());
}

FoldedTrace Part::decode(const Definitions& definitions) const {
  FoldedTrace trace = head_;
  Allowance allowance = allowance_;
  decode_graph(graph_, definitions, trace, allowance);
  decode_statistics(statistics_.open(), form_, definitions.counters.size(), trace, allowance);
  if (!form_.has_histograms && trace.event_count() > limits::kEventsWithoutHistograms)
    throw Error{"a part has too many events to do without histograms"};
  return trace;
}

}  // namespace tracefold::tfold
